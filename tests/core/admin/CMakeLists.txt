covey_test(admin SOURCES embedded_test.cpp site_test.cpp words_test.cpp
  USES covey_runtime_server covey_test_support)
