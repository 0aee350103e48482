#pragma once

// The faults that a launcher can inject into a server's connections.

#include <cstddef>
#include <optional>

#include "core/base/bytes.hpp"
#include "core/base/ids.hpp"
#include "core/runtime/control.hpp"

namespace covey::runtime {

// Who is at the other end of a connection, as far as is known.
struct Party {
  ServerId peer = kNoServer;
  SessionId session{};
};

bool is_cut(const control::Partition& cut, Party party);

// Finds the session that a connection asks to resume, before the replica has its whole request.
class ResumeSpy {
 public:
  // Zero, except for the input that completes the session id.
  SessionId observe(BytesView input);

 private:
  Bytes start_;
};

// Where the first reply to a request begins, past any events and heartbeats.
std::optional<std::size_t> first_reply_in(BytesView frames);

}  // namespace covey::runtime
