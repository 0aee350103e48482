add_subdirectory(bench)

add_executable(covey_cli main.cpp bench.cpp console_log.cpp keygen.cpp server.cpp)
target_link_libraries(covey_cli PRIVATE covey_bench covey_runtime_server CLI11::CLI11)
target_include_directories(covey_cli SYSTEM PRIVATE ${COVEY_SPDLOG})
target_compile_definitions(covey_cli PRIVATE SPDLOG_FMT_EXTERNAL=1)
set_target_properties(covey_cli PROPERTIES
  OUTPUT_NAME covey
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
