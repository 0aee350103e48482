#pragma once

#include <openssl/types.h>

#include <string>

namespace covey::net {

// Returns the subject in RFC 2253 form, exactly as Java writes it, because existing x509 ACLs are
// compared as text.
std::string subject_of(const X509& certificate);

}  // namespace covey::net
