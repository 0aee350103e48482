# Every library is header-only or static, so that what we ship stands alone.

function(covey_require found name)
  if(NOT ${found})
    message(FATAL_ERROR "Covey needs ${name}. Install everything it builds with:\n"
                        "  ${PROJECT_SOURCE_DIR}/packaging/install-deps")
  endif()
endfunction()

find_package(Threads REQUIRED)

find_package(Boost 1.81 CONFIG QUIET)
covey_require(Boost_FOUND "Boost 1.81 or later")

find_package(fmt 9 CONFIG QUIET)
covey_require(fmt_FOUND "fmt 9 or later")

set(OPENSSL_USE_STATIC_LIBS ON)
find_package(OpenSSL 3 QUIET)
covey_require(OPENSSL_FOUND "OpenSSL 3")

find_library(COVEY_XXHASH libxxhash.a)
covey_require(COVEY_XXHASH "xxHash")

find_package(CLI11 2 CONFIG QUIET)
covey_require(CLI11_FOUND "CLI11 2")

find_path(COVEY_SPDLOG spdlog/spdlog.h)
covey_require(COVEY_SPDLOG "spdlog")

if(COVEY_TESTS)
  find_package(GTest CONFIG QUIET)
  covey_require(GTest_FOUND "GoogleTest")
endif()
