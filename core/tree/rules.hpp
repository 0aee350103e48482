#pragma once

#include "core/tree/operation.hpp"
#include "core/tree/overlay.hpp"
#include "core/tree/transaction.hpp"
#include "core/wire/codec.hpp"

namespace covey::tree {

// ZooKeeper's rules for each operation, checked in ZooKeeper's order because clients see which
// error comes first. An operation that passes is entered in the overlay and written as a Change.
struct Rules {
  Overlay& overlay;
  wire::Writer& changes;
  Zxid zxid;
  WallTime time;
  SessionId session;
  Identities caller;
  Policy policy;
  std::uint32_t feature_level;
  std::size_t acl_bytes_checked = 0;  // What its work grows with, beyond the request's size.

  wire::Error operator()(const Create& create);
  wire::Error operator()(const Remove& remove);
  wire::Error operator()(const wire::SetDataRequest& request);
  wire::Error operator()(const wire::SetAclRequest& request);
  wire::Error operator()(const Check& check);

  wire::Error check_access(const PendingNode& node, std::uint32_t permissions);
};

}  // namespace covey::tree
