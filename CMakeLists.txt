cmake_minimum_required(VERSION 3.25)
project(Covey VERSION 0.2.0 LANGUAGES C CXX)

option(COVEY_TESTS "Build the C and C++ tests" OFF)
option(COVEY_PYTHON "Build the Python package's native module" OFF)
option(COVEY_JAVA "Build the jar's native parts" OFF)
option(COVEY_DEB "Link the system's OpenSSL and zlib, and let cpack make the deb" OFF)
option(COVEY_FUZZ "Instrument everything for libFuzzer, and build covey_fuzz" OFF)
set(COVEY_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Notices.cmake)
include(cmake/Targets.cmake)

add_subdirectory(core)
add_subdirectory(capi)

if(COVEY_PYTHON)
  add_subdirectory(bindings/python)
endif()

if(COVEY_JAVA)
  add_subdirectory(bindings/java)
endif()

if(COVEY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(NOT SKBUILD)
  include(cmake/Install.cmake)
  include(cmake/Package.cmake)
endif()
