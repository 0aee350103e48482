covey_library(base
  SOURCES check.cpp crypto.cpp epoch_history.cpp hash.cpp parse.cpp text.cpp
  USES Boost::headers fmt::fmt-header-only OpenSSL::Crypto)
target_include_directories(covey_base SYSTEM PRIVATE ${COVEY_XXHASH_HEADERS})
