#pragma once

// The settings for authentication and ACLs. Each function applies one, or throws ConfigError.

#include "core/config/config.hpp"
#include "core/config/properties.hpp"

namespace covey::config {

void set_skip_acl(Config& config, const Property& property);
void add_super_digest(Config& config, const Property& property);
void add_super_user(Config& config, const Property& property);
void add_auth_provider(Config& config, const Property& property);
void read_jaas_file(Config& config, const Property& property);

// These depend on the schemes that the functions above have enabled.
void list_enforced_schemes(Config& config, const Property& property);
void enforce_auth(Config& config, const Property& property);
void require_sasl(Config& config, const Property& property);

}  // namespace covey::config
