#pragma once

#include <functional>
#include <memory>

#include "core/client/client.hpp"
#include "tests/fuzz/server.hpp"

namespace covey::fuzz {

// Our own client, making every kind of call once. The same calls always give the same bytes.
class ScriptedClient {
 public:
  explicit ScriptedClient(bool extensions = true);

  void receive(BytesView bytes);
  Bytes take_output();
  // It connects again at once.
  void lose_connection();
  // Ends the calls that are still waiting.
  void close();

  // Talks to a server until neither has more to say. `meanwhile` may let others have their turn.
  void run_against(Server& server, const std::function<void()>& meanwhile = [] {});

  [[nodiscard]] bool all_answered() const { return answered_ == submitted_; }
  [[nodiscard]] bool all_as_expected() const { return all_answered() && failed_ == 0; }

  // All that passed during visits.
  Bytes sent;
  Bytes received;

 private:
  void turn(const std::function<void()>& events);
  void make_calls();
  void call(const client::Operation& request, const client::CallOptions& options = {},
            client::Status expected = client::Status::ok);

  Instant now_{std::chrono::hours{1}};
  client::Client client_;
  ConnectionId connection_{};
  Bytes output_;
  int submitted_ = 0;
  int answered_ = 0;
  int failed_ = 0;
};

// Gives a standalone server's disk a log with every kind of transaction.
void run_script_on(storage::Disk& disk, const server::Options& options = options_of());
std::unique_ptr<tree::State> state_after_script();

// Whatever state the server has started with, it must answer every call, and then age.
void exercise(Server& server);
// The same for a state that a restore or an import has accepted.
void serve(tree::State& state);

}  // namespace covey::fuzz
