# Compiles for glibc 2.28 on COVEY_ARCHITECTURE, with what install-toolchain has installed.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR ${COVEY_ARCHITECTURE})
set(CMAKE_LIBRARY_ARCHITECTURE ${COVEY_ARCHITECTURE}-linux-gnu)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES COVEY_ARCHITECTURE)

cmake_path(SET toolchain NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build/toolchain)
set(CMAKE_C_COMPILER ${toolchain}/compilers/bin/${COVEY_ARCHITECTURE}-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${toolchain}/compilers/bin/${COVEY_ARCHITECTURE}-conda-linux-gnu-g++)

# The other libraries are Debian's, and none comes from this machine.
set(COVEY_DEBIAN_ROOT ${toolchain}/${COVEY_ARCHITECTURE}/debian)
set(CMAKE_FIND_ROOT_PATH ${COVEY_DEBIAN_ROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(ENV{PKG_CONFIG_LIBDIR} ${COVEY_DEBIAN_ROOT}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/pkgconfig)
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES
  ${COVEY_DEBIAN_ROOT}/usr/include/${CMAKE_LIBRARY_ARCHITECTURE})

set(CMAKE_CXX_FLAGS_INIT "-pthread -include ${CMAKE_CURRENT_LIST_DIR}/glibc_2_28.hpp")
set(CMAKE_CXX_STANDARD_LIBRARIES_INIT -ldl)
# The deb links Debian's shared libraries, which need more than glibc 2.28 has.
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,--allow-shlib-undefined)
set(CMAKE_SKIP_RPATH ON)
