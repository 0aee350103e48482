#include "core/cli/bench/workloads.hpp"

#include <algorithm>
#include <array>
#include <random>
#include <utility>
#include <vector>

#include "core/base/text.hpp"
#include "core/os/system.hpp"

namespace covey::bench {
namespace {

using protocol::Opcode;

// Set-up and clean-up are pipelined, even if the workload sends one request at a time.
constexpr std::size_t kSetupInFlight = 32;

Clock::duration from_seconds(double seconds) {
  return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

Clock::time_point end_of(const Plan& plan) {
  return Clock::now() + from_seconds(plan.warm_up_seconds + plan.seconds);
}

OperationSource on_every_key(const Plan& plan, Opcode opcode) {
  return [opcode, keys = plan.shape.keys, next = std::uint32_t{0}](std::size_t,
                                                                   Clock::time_point) mutable {
    return next < keys ? std::optional(Operation{opcode, next++}) : std::nullopt;
  };
}

// `choose` is given a random key and a random percentage.
template <typename Choose>
OperationSource until_the_end(const Plan& plan, Choose choose) {
  return
      [choose, end = end_of(plan), keys = plan.shape.keys,
       random = std::mt19937_64(os::random_bits())](
          std::size_t /*connection*/, Clock::time_point now) mutable -> std::optional<Operation> {
        if (now >= end) {
          return std::nullopt;
        }
        const std::uint64_t bits = random();
        return choose(static_cast<std::uint32_t>(bits) % keys, (bits >> 32U) % 100);
      };
}

// Each connection creates a new node and deletes it, over and over.
OperationSource churn(const Plan& plan) {
  return [end = end_of(plan), first = plan.shape.keys, next = std::uint32_t{0},
          made = std::vector<std::optional<std::uint32_t>>(plan.connections)](
             std::size_t connection, Clock::time_point now) mutable -> std::optional<Operation> {
    if (const auto key = std::exchange(made[connection], std::nullopt)) {
      return Operation{Opcode::remove, *key};
    }
    if (now >= end) {
      return std::nullopt;
    }
    next = (next + 1) % (Operation::kRoot - first);
    return Operation{Opcode::create, made[connection].emplace(first + next)};
  };
}

template <Opcode kOpcode>
OperationSource on_random_keys(const Plan& plan) {
  return until_the_end(plan,
                       [](std::uint32_t key, std::uint64_t) { return Operation{kOpcode, key}; });
}

template <Opcode kOpcode>
OperationSource on_the_root(const Plan& plan) {
  return until_the_end(plan, [](std::uint32_t, std::uint64_t) { return Operation{kOpcode}; });
}

OperationSource mixed(const Plan& plan) {
  return until_the_end(plan, [reads = plan.read_percent](std::uint32_t key, std::uint64_t percent) {
    return Operation{percent < reads ? Opcode::get_data : Opcode::set_data, key};
  });
}

void populate(const Plan& plan, LoadGenerator& load) {
  load.run(kSetupInFlight, on_every_key(plan, Opcode::create));
  // A write on every connection ensures that every server has every node. A sync on ZooKeeper's
  // leader would not wait for them. A setData could send an event to a watcher on another server.
  load.send_once({Opcode::set_acl});
}

Measurement create(const Plan& plan, LoadGenerator& load, const Dataset& /*dataset*/) {
  return load.run(plan.in_flight, on_every_key(plan, Opcode::create));
}

template <OperationSource (*kRequests)(const Plan&)>
Measurement measure_steady_state(const Plan& plan, LoadGenerator& load, const Dataset& dataset) {
  populate(plan, load);
  const std::uint64_t unwatched_writes = dataset.writes();
  load.send_once({Opcode::add_watch}, plan.watchers);
  Measurement measurement =
      load.run(plan.in_flight, kRequests(plan), from_seconds(plan.warm_up_seconds));
  load.await_events(dataset.writes() - unwatched_writes, plan.watchers);
  return measurement;
}

// Runs an even number of rounds, and times `round` but not `prepare`. In round N each connection
// awaits its Nth event, even while the write that causes the event is unanswered.
template <typename Prepare, typename Round>
Measurement in_rounds(const Plan& plan, LoadGenerator& load, Prepare prepare, Round round) {
  const Clock::time_point end = end_of(plan);
  Measurement measurement;
  for (std::uint64_t number = 1; Clock::now() < end || number % 2 == 0; ++number) {
    prepare();
    load.expect_events(number);
    const Clock::time_point began = Clock::now();
    round(number);
    if (const auto now = Clock::now(); now >= end - from_seconds(plan.seconds)) {
      measurement.latencies.add(now - began);
      measurement.elapsed += now - began;
    }
    load.await_events(number);  // This fails if there were extra events.
  }
  return measurement;
}

Measurement notify(const Plan& plan, LoadGenerator& load, const Dataset& /*dataset*/) {
  populate(plan, load);
  return in_rounds(
      plan, load, [&] { load.send_once({Opcode::get_data, 0, /*watch=*/true}); },
      [&](std::uint64_t /*number*/) { load.send_once({Opcode::set_data, 0}, 1); });
}

Measurement registry(const Plan& plan, LoadGenerator& load, const Dataset& /*dataset*/) {
  populate(plan, load);
  const Operation listing{Opcode::get_children, Operation::kRoot, /*watch=*/true};
  load.send_once(listing);
  return in_rounds(
      plan, load, [] {},
      [&](std::uint64_t number) {
        load.send_once({number % 2 == 1 ? Opcode::create : Opcode::remove, plan.shape.keys}, 1);
        load.send_once(listing);
      });
}

constexpr auto kWorkloads = std::to_array<Workload>({
    {"read", "Get a node", measure_steady_state<on_random_keys<Opcode::get_data>>},
    {.name = "write",
     .description = "Set a node",
     .measure = measure_steady_state<on_random_keys<Opcode::set_data>>,
     .can_be_watched = true},
    {.name = "mixed",
     .description = "Get or set a node",
     .measure = measure_steady_state<mixed>,
     .can_be_watched = true},
    {"create", "Make --keys nodes, and stop", create},
    {"list", "List --keys children", measure_steady_state<on_the_root<Opcode::get_children>>},
    {.name = "multi",
     .description = "Set --multi-size nodes at once",
     .measure = measure_steady_state<on_random_keys<Opcode::multi>>,
     .can_be_watched = true},
    {"churn", "Create a node, and delete it", measure_steady_state<churn>},
    {.name = "sessions",
     .description = "Connect, open a session and close it",
     .measure = measure_steady_state<on_the_root<Opcode::close_session>>,
     .is_one_at_a_time = true},
    {.name = "notify",
     .description = "Set a node, until every connection has the event",
     .measure = notify,
     .is_one_at_a_time = true},
    {.name = "registry",
     .description = "Add or remove a child, until every connection has listed",
     .measure = registry,
     .is_one_at_a_time = true},
});

}  // namespace

std::span<const Workload> workloads() {
  return kWorkloads;
}

const Workload& Plan::selected_workload() const {
  return *std::ranges::find(kWorkloads, workload, &Workload::name);
}

Measurement run(const Plan& plan) {
  Dataset dataset(text("{}/covey-bench-{:016x}", plan.chroot, os::random_bits()), plan.shape);
  LoadGenerator load(plan.target, plan.connections, dataset);
  load.send_once({Opcode::create}, 1);
  Measurement measurement = plan.selected_workload().measure(plan, load, dataset);
  if (!plan.keep) {
    load.run(kSetupInFlight, on_every_key(plan, Opcode::remove));
    load.send_once({Opcode::remove}, 1);
  }
  load.close();
  return measurement;
}

}  // namespace covey::bench
