#pragma once

// What a server asks the leader for, on behalf of a client.

#include "core/base/bytes.hpp"
#include "core/base/ids.hpp"
#include "core/tree/acl.hpp"
#include "core/tree/transaction.hpp"

namespace covey::tree {

struct SessionRequest {
  OpenSession open;  // For a new session, the forwarding server chose the id and the password.
  bool is_new;
  Zxid last_zxid_seen;
};

struct WriteRequest {
  SessionId session;
  Zxid generation;
  protocol::WriteSerial serial;
  Identities caller;
  protocol::Opcode opcode;
  BytesView body;  // The bytes that the client sent. Only the leader decodes them.
};

}  // namespace covey::tree
