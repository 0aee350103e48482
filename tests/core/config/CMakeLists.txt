covey_test(config SOURCES config_test.cpp USES covey_config covey_test_support)
target_compile_definitions(config_test PRIVATE
  COVEY_DOCS="${PROJECT_SOURCE_DIR}/docs")
