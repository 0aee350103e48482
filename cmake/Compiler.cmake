set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# Several files of a folder are compiled as one, which reads their headers only once.
option(CMAKE_UNITY_BUILD "Compile several files as one" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 20 CACHE STRING "How many files are compiled as one")

find_program(COVEY_CCACHE ccache)
if(COVEY_CCACHE)
  # With a base directory, all build directories and checkouts share their results.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${COVEY_CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# A switch over an enum must handle every value, so that a new opcode cannot be left half done.
add_compile_options(-Werror=switch)
# GCC takes the files of a unity build for headers.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
# The linker can then drop each function that a program does not use.
add_compile_options(-ffunction-sections -fdata-sections)
# File names in messages are relative, so a binary does not depend on where it was built.
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)

if(COVEY_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

if(COVEY_SANITIZE)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)  # Sanitizers miss an overrun inside a larger buffer.
  add_compile_options(-fsanitize=${COVEY_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${COVEY_SANITIZE})
else()
  # What we ship carries its own hidden C++ library and runs on glibc 2.34. Static libgcc, and the
  # unused parts of libstdc++, would each ask for a newer glibc.
  add_link_options(-static-libstdc++ LINKER:--gc-sections LINKER:--exclude-libs,ALL)
endif()
