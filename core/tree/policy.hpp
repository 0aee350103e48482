#pragma once

#include <cstddef>

namespace covey::tree {

// The schemes that an ACL may name, besides world and ip.
struct Schemes {
  bool digest = true;
  bool sasl = false;
  bool x509 = false;
};

// The settings that bear on a leader's decisions. Replicas apply those whatever their own say.
struct Policy {
  Schemes schemes;
  bool ttl_nodes = false;
  bool hard_quotas = false;
  bool reconfig = false;
  std::size_t min_voters = 2;  // That a client's reconfig may leave; at least 1.
};

}  // namespace covey::tree
