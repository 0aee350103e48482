#pragma once

#include <memory>

#include "capi/recipe.hpp"

namespace covey::capi {

// One read or write of the C ABI. The constructor checks the handles. Exactly one of read(),
// write(), create_with_parents() and delete_recursively() then submits the call.
class Call {
 public:
  Call(covey_client* client, covey_queue* queue, std::int64_t tag, covey_request** out_request)
      : target_(queue, tag, out_request), context_(use(client)) {}

  // Both of these accept NULL.
  Call& watched_by(covey_watcher* watcher);
  Call& fenced_by(covey_hold* hold);

  void read(const client::Operation& request) { submit(Request::Kind::read, request); }
  void write(const client::Operation& request) { submit(Request::Kind::write, request); }
  void create_with_parents(const client::op::Create& create);
  void delete_recursively(const client::op::Remove& removal);

 private:
  void submit(Request::Kind kind, const client::Operation& operation);
  // Runs `begin(core, request)` in a turn, unless the client has stopped or the fence is not held.
  void start(Request::Kind kind, auto begin);
  void send(Core& core, Request& request, const client::Operation& operation,
            client::Completion done) const;

  RequestTarget target_;
  std::shared_ptr<ClientContext> context_;
  client::CallOptions options_;
  std::shared_ptr<Hold> fence_;
};

// Implements a function that starts a read or write. `body` submits the call that it is given.
covey_status with_call(covey_client* client, covey_queue* queue, std::int64_t tag,
                       covey_request** out_request, auto body) noexcept {
  return guarded([&] {
    Call call(client, queue, tag, out_request);
    body(call);
  });
}

}  // namespace covey::capi
