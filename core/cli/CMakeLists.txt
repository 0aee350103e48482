add_subdirectory(bench)

add_executable(covey_cli main.cpp bench.cpp)
target_link_libraries(covey_cli PRIVATE covey_base covey_bench CLI11::CLI11)
target_compile_definitions(covey_cli PRIVATE COVEY_VERSION="${PROJECT_VERSION}")
set_target_properties(covey_cli PROPERTIES
  OUTPUT_NAME covey
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
