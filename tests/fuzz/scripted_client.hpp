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
  // The client connects again at once.
  void lose_connection();
  // Ends the calls that are still waiting.
  void close();

  // Exchanges frames with the server until neither has more to send. `meanwhile` runs after each of
  // the server's turns, so it can run other servers.
  void run_against(Server& server, const std::function<void()>& meanwhile = [] {});

  [[nodiscard]] bool all_answered() const { return answered_ == submitted_; }
  [[nodiscard]] bool all_as_expected() const { return all_answered() && failed_ == 0; }

  // The bytes that have passed in each direction during run_against().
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

// Runs the script on a standalone server, so that its log holds every kind of transaction.
void run_script_on(storage::Disk& disk, const server::Options& options = options_of());
std::unique_ptr<tree::State> state_after_script();

// Checks that the server answers every call, whatever state it started with. It then lets time
// pass, so that sessions expire and nodes are reaped.
void exercise(Server& server);
// Does what exercise() does, for a state that a restore or an import has accepted.
void serve(tree::State& state);

}  // namespace covey::fuzz
