#include "core/base/version.hpp"

#include <openssl/crypto.h>

namespace covey {

std::string_view covey_version() {
  return COVEY_VERSION;
}

std::string_view zookeeper_version() {
  return "3.9.6-covey-" COVEY_VERSION ", built on " COVEY_BUILD_DAY " 00:00 UTC";
}

std::string openssl_version() {
  return std::string{"OpenSSL "} + OpenSSL_version(OPENSSL_VERSION_STRING) +
         " (" COVEY_OPENSSL_ORIGIN ")";
}

}  // namespace covey
