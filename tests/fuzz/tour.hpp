#pragma once

#include <functional>
#include <memory>

#include "core/client/client.hpp"
#include "tests/fuzz/server.hpp"

namespace covey::fuzz {

// Our own client, making every kind of call once. The same calls always give the same bytes.
class Tour {
 public:
  explicit Tour(bool extensions = true);

  void receive(BytesView bytes);
  Bytes take_output();
  // It connects again at once.
  void lose_connection();
  // Ends the calls that are still waiting.
  void close();

  // Talks to a server until neither has more to say. `meanwhile` may let others have their turn.
  void visit(Server& server, const std::function<void()>& meanwhile = [] {});

  [[nodiscard]] bool is_over() const { return answered_ == asked_; }
  [[nodiscard]] bool went_well() const { return is_over() && failed_ == 0; }

  // All that passed during visits.
  Bytes said;
  Bytes heard;

 private:
  void turn(const std::function<void()>& events);
  void make_calls();
  void call(const client::Request& request, const client::CallOptions& options = {},
            client::Status expected = client::Status::ok);

  Instant now_{std::chrono::hours{1}};
  client::Client client_;
  ConnectionId connection_{};
  Bytes output_;
  int asked_ = 0;
  int answered_ = 0;
  int failed_ = 0;
};

// Gives a standalone server's disk a log with every kind of transaction.
void record_tour(storage::Disk& disk, const server::Options& options = options_of());
std::unique_ptr<tree::State> state_after_tour();

// Whatever state the server has started with, it must answer every call, and then age.
void exercise(Server& server);
// The same for a state that a restore or an import has accepted.
void serve(tree::State& state);

}  // namespace covey::fuzz
