covey_library(config
  SOURCES config.cpp member.cpp properties.cpp settings.cpp value.cpp
  USES covey_wire)
