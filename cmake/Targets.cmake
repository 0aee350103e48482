# Sets `result` to the C++ sources in the given folders and their subfolders.
function(covey_sources result)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# covey_library(tree USES ...) makes covey_tree of the folder tree/, or of the given SOURCES.
function(covey_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  if(NOT ARG_SOURCES)
    covey_sources(ARG_SOURCES ${name})
  endif()
  add_library(covey_${name} STATIC ${ARG_SOURCES})
  target_include_directories(covey_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(covey_${name} PUBLIC ${ARG_USES})
endfunction()

# covey_test(tree USES ...) makes the GoogleTest program tree_test of the folder tree/, or of the
# given SOURCES.
function(covey_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  if(NOT ARG_SOURCES)
    covey_sources(ARG_SOURCES ${name})
  endif()
  add_executable(${name}_test ${ARG_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${ARG_USES} GTest::gtest_main)
  covey_optimize_lightly(${name}_test)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
endfunction()

# Code that no hot path runs through compiles in half the time this way.
function(covey_optimize_lightly)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endforeach()
endfunction()
