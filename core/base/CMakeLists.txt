covey_library(base
  SOURCES check.cpp hash.cpp text.cpp
  USES Boost::headers fmt::fmt-header-only ${COVEY_XXHASH})
