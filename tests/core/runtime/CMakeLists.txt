covey_library(test_support SOURCES support.cpp USES covey_posix covey_system covey_wire)

covey_test(runtime SOURCES host_signals_test.cpp server_test.cpp shared_key_test.cpp
  USES covey_runtime_server covey_test_support)
