covey_library(runtime_client
  SOURCES doorbell.cpp driver.cpp host_process.cpp transport.cpp
  USES covey_recipes covey_posix covey_resolver covey_system covey_tls)
