covey_library(config
  SOURCES access.cpp config.cpp jaas.cpp member.cpp properties.cpp settings.cpp tls.cpp value.cpp
  USES covey_wire)
