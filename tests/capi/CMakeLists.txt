# Each file is compiled where it lies, so that clang-tidy finds this folder's settings.
set(CMAKE_UNITY_BUILD OFF)

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
add_compile_options(-Wpedantic -Werror)
add_compile_definitions(_POSIX_C_SOURCE=200809L)

add_library(capi_support STATIC support.c)
target_include_directories(capi_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(capi_support PUBLIC Covey::covey Threads::Threads)

add_custom_target(capi_tests DEPENDS covey_cli)

# Each test runs in an empty directory, which goes afterwards, with `covey` on PATH.
set(in_scratch [[d=$(mktemp -d) && trap 'rm -rf "$d"' EXIT && cd "$d" && TMPDIR=$d "$0"]])
foreach(name admin client closing feed fork jobs local_copy misuse recipes servers)
  add_executable(capi_${name}_test ${name}_test.c)
  target_link_libraries(capi_${name}_test PRIVATE capi_support)
  add_dependencies(capi_tests capi_${name}_test)
  add_test(NAME capi_${name} COMMAND sh -c ${in_scratch} $<TARGET_FILE:capi_${name}_test>)
  set_tests_properties(capi_${name} PROPERTIES
    TIMEOUT 120
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:$<TARGET_FILE_DIR:covey_cli>)
endforeach()

add_test(NAME abi COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/abi check $<TARGET_FILE:covey>)
