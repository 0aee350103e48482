#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "core/client/client.hpp"

namespace covey::net {
class CertificateTls;
}

namespace covey::runtime {

// A client's sockets, name lookups and timer, on an event loop that has no thread of its own.
class Transport {
 public:
  // Must run `report` during a turn of the client, or drop it if the client is gone.
  using TakeTurn = std::function<void(const std::function<void(client::Client&)>& report)>;

  explicit Transport(TakeTurn take_turn);
  ~Transport();

  // Before the first turn. `tls` is null for plain connections.
  void open(const std::vector<Endpoint>& servers, std::shared_ptr<const net::CertificateTls> tls);
  // Frees every descriptor. It follows stop(), once no run_one() is left.
  void close();

  // Runs one handler, waiting for it until the deadline. One thread at a time, outside any turn.
  void run_one(std::chrono::steady_clock::time_point deadline);
  // Has the loop take a turn, which also ends a run_one(). Any thread, at any time.
  void request_turn();

  // These follow a turn, under the same lock.
  void perform(const client::Effects& effects);
  void wake_by(Instant due);
  void write(client::Client& client);
  // Hangs up, and ends every run_one().
  void stop();

 private:
  class Loop;
  TakeTurn take_turn_;
  std::mutex closing_;  // Keeps request_turn() and close() apart.
  std::unique_ptr<Loop> loop_;
};

}  // namespace covey::runtime
