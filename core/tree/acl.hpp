#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/protocol/records.hpp"
#include "core/tree/policy.hpp"

namespace covey::tree {

struct Identity {
  BytesView scheme;
  BytesView id;

  bool operator==(const Identity&) const = default;
};

// An identity of either scheme passes every check. No ACL can name them.
inline constexpr BytesView kSuperScheme = "super";
inline constexpr BytesView kUncheckedScheme = "unchecked";

// Both are kept encoded, the form in which they are forwarded, logged and compared.
// They are decoded only for nodes that are not open to all.
struct Identities {
  BytesView encoded;  // A list of Identity.

  [[nodiscard]] std::vector<Identity> list() const;
};

struct Acl {
  BytesView encoded;  // A list of AclEntry, or nothing for world:anyone with every permission.

  [[nodiscard]] std::vector<protocol::AclEntry> entries() const;

  // Whether it grants any one of the permissions.
  [[nodiscard]] bool permits(std::uint32_t permissions, Identities caller) const {
    return encoded.empty() || has_entry_for(permissions, caller);
  }

 private:
  [[nodiscard]] bool has_entry_for(std::uint32_t permissions, Identities caller) const;
};

// The encoded Acl to store for the one that a client sent, or nothing if that is invalid.
// Each `auth` entry becomes one entry for each identity that the client has proved.
std::optional<Bytes> resolve_acl(const std::vector<protocol::AclEntry>& requested,
                                 Identities caller, const Schemes& schemes);

}  // namespace covey::tree
