add_subdirectory(bench)
add_subdirectory(kit)

add_executable(covey_cli
  bench.cpp
  console_log.cpp
  keygen.cpp
  main.cpp
  server.cpp
)
target_link_libraries(covey_cli PRIVATE
  covey_bench
  covey_cli_kit
  covey_cluster
  covey_runtime_server
)
target_include_directories(covey_cli SYSTEM PRIVATE ${COVEY_SPDLOG})
target_compile_definitions(covey_cli PRIVATE SPDLOG_FMT_EXTERNAL=1)
set_target_properties(covey_cli PROPERTIES
  OUTPUT_NAME covey
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
