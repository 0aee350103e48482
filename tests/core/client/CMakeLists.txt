covey_test(client
  SOURCES ensemble_test.cpp options_test.cpp protocol_test.cpp read_only_test.cpp session_test.cpp
  USES covey_client covey_world)
