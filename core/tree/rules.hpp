#pragma once

#include "core/base/codec.hpp"
#include "core/tree/operation.hpp"
#include "core/tree/overlay.hpp"
#include "core/tree/transaction.hpp"

namespace covey::tree {

// ZooKeeper's rules for each operation. They are checked in ZooKeeper's order, because clients see
// which error comes first. An operation that passes is entered in the overlay and written as a
// Change.
struct Rules {
  Overlay& overlay;
  Writer& changes;
  DetailWriter& details;
  Zxid zxid;
  WallTime time;
  SessionId session;
  Identities caller;
  Policy policy;
  std::uint32_t feature_level;
  std::size_t acl_bytes_checked = 0;  // Measures the work that the request's size does not show.
  // A multi tends to make the same check many times, so the last one that passed is kept.
  SharedAcl passed_acl;
  std::uint32_t passed_permissions = 0;

  protocol::Error operator()(const Create& create);
  protocol::Error operator()(const Remove& remove);
  protocol::Error operator()(const protocol::SetDataRequest& request);
  protocol::Error operator()(const protocol::SetAclRequest& request);
  protocol::Error operator()(const Check& check);
  protocol::Error operator()(const protocol::AddToCounterRequest& request);

  protocol::Error check_access(const PendingNode& node, std::uint32_t permissions);
};

}  // namespace covey::tree
