#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "tests/sim/world/world.hpp"

namespace covey::sim {

namespace op = client::op;
using client::Reply;
using client::Status;

// How often each thing has happened, by name.
using Tally = std::map<std::string, std::uint64_t>;

// A client at work.
struct Actor {
  std::size_t index;
  ClientProcess& process;
  // With no write to wait for, it goes on getting answers from a server that is out of touch.
  bool only_reads = false;

  // It is running, and Covey's extensions tell it when its session may have ended.
  [[nodiscard]] bool is_sure() const {
    return process.running() && process.client().options().extensions;
  }
};

// What the workloads of one run share.
struct Stage {
  World& world;
  Tally& tally;
  Random random;
  ClientProcess& auditor;  // Sets up, and reads the result. No fault is aimed at it.
  std::deque<Actor> actors;
  std::size_t most_padding = 0;

  std::uint64_t& calls = tally["work: calls"];

  // Client::submit, and the checks that hold for any call. `refusal` is a status that it may end
  // with, besides the usual ones.
  void submit(const Actor& actor, const client::Request& request, client::CallOptions options,
              client::Completion done, Status refusal = Status::ok);
  // A call by the auditor that must succeed.
  Reply call(const client::Request& request);

  // Runs `act` in a turn of each actor that is still running.
  void in_turn_of_each(const std::function<void(const Actor&)>& act) const;

  // A value of seeded size that number_in() turns back into the number.
  Bytes value_for(std::uint64_t number);
};

std::uint64_t number_in(const Reply& reply);

// Something that clients do, together with the check that Covey did it right.
class Workload {
 public:
  virtual ~Workload() = default;

  // Makes a few calls, during a turn of the actor's client.
  virtual void act(const Actor& actor) = 0;
  // Once the faults have stopped, every call has ended and the auditor has synced.
  virtual void audit() = 0;
};

// Each creates its nodes before it returns, and is described in its own file.
std::unique_ptr<Workload> make_ledger(Stage& stage);
std::unique_ptr<Workload> make_registers(Stage& stage);
std::unique_ptr<Workload> make_private_nodes(Stage& stage);
std::unique_ptr<Workload> make_watches(Stage& stage);
std::unique_ptr<Workload> make_views(Stage& stage);
std::unique_ptr<Workload> make_locks(Stage& stage);
std::unique_ptr<Workload> make_semaphores(Stage& stage);
std::unique_ptr<Workload> make_elections(Stage& stage);
std::unique_ptr<Workload> make_barriers(Stage& stage);
std::unique_ptr<Workload> make_permissions(Stage& stage);
std::unique_ptr<Workload> make_quotas(Stage& stage);

// The servers' one SASL user, and everybody's password.
inline constexpr std::string_view kSaslUser = "sam";
inline constexpr std::string_view kPassword = "secret";

// What one workload changes and another watches.
inline constexpr std::string_view kFirstRegister = "/register0";
inline constexpr std::string_view kFirstPrivateDirectory = "/private0";

}  // namespace covey::sim
