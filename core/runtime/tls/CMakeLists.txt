covey_library(tls
  SOURCES certificates.cpp session.cpp stores.cpp subject.cpp
  USES covey_config OpenSSL::SSL)
