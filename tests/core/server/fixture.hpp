#pragma once

#include <gtest/gtest.h>

#include "core/base/codec.hpp"
#include "core/server/clients/request_queue.hpp"
#include "core/server/context.hpp"
#include "tests/sim/fake_disk.hpp"

namespace covey::server {

// A replica's shared state with a buffer budget of 1 MiB, and without any of the replica's parts.
struct ContextFixture : testing::Test {
  sim::FakeDisk disk;
  Context context{.options = {.max_buffered_bytes = kMiB},
                  .environment = {disk, disk},
                  .state = tree::State::initial()};
};

// Returns a request as a client sends it.
inline Bytes request_frame(std::int32_t xid, BytesView body = "") {
  const Bytes payload =
      encode(protocol::RequestHeader{xid, protocol::Opcode::exists}) + Bytes{body};
  return encode(payload);
}

// Receives a request and admits it. The queue must have no unadmitted bytes.
inline QueuedRequest& admit_request(RequestQueue& queue, std::int32_t xid, BytesView body = "") {
  const Bytes frame = request_frame(xid, body);
  queue.receive(frame);
  return queue.admit({xid, protocol::Opcode::exists}, frame.size(), Instant{});
}

}  // namespace covey::server
