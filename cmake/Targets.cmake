# covey_library(tree SOURCES ... USES ...) makes covey_tree, one folder of core/.
function(covey_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(covey_${name} STATIC ${ARG_SOURCES})
  target_include_directories(covey_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(covey_${name} PUBLIC ${ARG_USES})
endfunction()

# covey_test(tree SOURCES ... USES ...) makes the GoogleTest program tree_test.
function(covey_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name}_test ${ARG_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${ARG_USES} GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
endfunction()
