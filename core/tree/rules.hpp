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
  Identities who;
  bool ttl_nodes;

  wire::Error operator()(const Create& create) const;
  wire::Error operator()(const Remove& remove) const;
  wire::Error operator()(const wire::SetDataRequest& request) const;
  wire::Error operator()(const wire::SetAclRequest& request) const;
  wire::Error operator()(const Check& check) const;
};

}  // namespace covey::tree
