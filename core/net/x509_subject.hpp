#pragma once

#include <openssl/types.h>

#include <string>

namespace covey::net {

// RFC 2253 as Java writes it, to the letter, because existing x509 ACLs are compared as text.
std::string subject_of(const X509& certificate);

}  // namespace covey::net
