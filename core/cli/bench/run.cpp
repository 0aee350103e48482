#include "core/cli/bench/run.hpp"

#include <random>
#include <utility>
#include <vector>

#include "core/base/text.hpp"
#include "core/runtime/system.hpp"

namespace covey::bench {
namespace {

using wire::Opcode;

// Making and deleting nodes is quick even when the workload is one request at a time.
constexpr std::size_t kChoreInFlight = 32;

Clock::duration from_seconds(double seconds) {
  return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

Clock::time_point end_of(const Plan& plan) {
  return Clock::now() + from_seconds(plan.warm_up_seconds + plan.seconds);
}

Source on_every_key(const Plan& plan, Opcode opcode) {
  return counted(plan.shape.keys, [opcode](std::uint32_t key) { return Request{opcode, key}; });
}

// `choose` is given a random key and a random percentage.
template <typename Choose>
Source until_the_end(const Plan& plan, Choose choose) {
  return [choose, end = end_of(plan), keys = plan.shape.keys,
          random = std::mt19937_64(runtime::random_bits())](
             std::size_t /*connection*/, Clock::time_point now) mutable -> std::optional<Request> {
    if (now >= end) {
      return std::nullopt;
    }
    const std::uint64_t bits = random();
    return choose(static_cast<std::uint32_t>(bits) % keys, (bits >> 32U) % 100);
  };
}

// Each connection creates a new node and deletes it, over and over.
Source churn(const Plan& plan) {
  return [end = end_of(plan), first = plan.shape.keys, next = std::uint32_t{0},
          made = std::vector<std::optional<std::uint32_t>>(plan.connections)](
             std::size_t connection, Clock::time_point now) mutable -> std::optional<Request> {
    if (const auto key = std::exchange(made[connection], std::nullopt)) {
      return Request{Opcode::remove, *key};
    }
    if (now >= end) {
      return std::nullopt;
    }
    next = (next + 1) % (Request::kRoot - first);
    return Request{Opcode::create, made[connection].emplace(first + next)};
  };
}

Source requests_of(const Plan& plan) {
  const std::string& workload = plan.workload;
  if (workload == "churn") {
    return churn(plan);
  }
  if (workload == "list" || workload == "sessions") {
    const Request same{workload == "list" ? Opcode::get_children : Opcode::close_session};
    return until_the_end(plan, [same](std::uint32_t, std::uint64_t) { return same; });
  }
  const Opcode write = workload == "multi" ? Opcode::multi : Opcode::set_data;
  const unsigned all_or_none = workload == "read" ? 100 : 0;
  const unsigned reads = workload == "mixed" ? plan.read_percent : all_or_none;
  return until_the_end(plan, [write, reads](std::uint32_t key, std::uint64_t percent) {
    return Request{percent < reads ? Opcode::get_data : write, key};
  });
}

// Times `round`, and not `prepare`, an even number of times. The rounds are numbered from 1.
template <typename Prepare, typename Round>
Measurement in_rounds(const Plan& plan, Prepare prepare, Round round) {
  const Clock::time_point end = end_of(plan);
  Measurement measurement;
  for (std::uint64_t number = 1; Clock::now() < end || number % 2 == 0; ++number) {
    prepare();
    const Clock::time_point began = Clock::now();
    round(number);
    if (const auto now = Clock::now(); now >= end - from_seconds(plan.seconds)) {
      measurement.latencies.add(now - began);
      measurement.elapsed += now - began;
    }
  }
  return measurement;
}

// From a write until every connection has its event.
Measurement notify(const Plan& plan, Load& load) {
  return in_rounds(
      plan, [&] { load.send_once({Opcode::get_data, 0, /*watch=*/true}); },
      [&](std::uint64_t number) {
        load.send_once({Opcode::set_data, 0}, 1);
        load.await_events(number);
      });
}

// From a node's coming or going until every connection has listed its siblings again.
Measurement registry(const Plan& plan, Load& load) {
  const Request listing{Opcode::get_children, Request::kRoot, /*watch=*/true};
  load.send_once(listing);
  return in_rounds(
      plan, [] {},
      [&](std::uint64_t number) {
        load.send_once({number % 2 == 1 ? Opcode::create : Opcode::remove, plan.shape.keys}, 1);
        load.await_events(number);
        load.send_once(listing);
      });
}

Measurement measure(const Plan& plan, Load& load, const Dataset& dataset) {
  if (plan.workload == "create") {
    return load.run(plan.in_flight, on_every_key(plan, Opcode::create));
  }
  load.run(kChoreInFlight, on_every_key(plan, Opcode::create));
  // So that every server has every node. A sync on ZooKeeper's leader would not wait for them.
  load.send_once({Opcode::set_data});
  if (plan.workload == "notify") {
    return notify(plan, load);
  }
  if (plan.workload == "registry") {
    return registry(plan, load);
  }
  const std::uint64_t unwatched_writes = dataset.writes();
  load.send_once({Opcode::add_watch}, plan.watchers);
  Measurement measurement =
      load.run(plan.in_flight, requests_of(plan), from_seconds(plan.warm_up_seconds));
  load.await_events(dataset.writes() - unwatched_writes, plan.watchers);
  return measurement;
}

}  // namespace

Measurement run(const Plan& plan) {
  Dataset dataset(text("{}/covey-bench-{:016x}", plan.chroot, runtime::random_bits()), plan.shape);
  Load load(plan.target, plan.connections, dataset);
  load.send_once({Opcode::create}, 1);
  Measurement measurement = measure(plan, load, dataset);
  if (!plan.keep) {
    load.run(kChoreInFlight, on_every_key(plan, Opcode::remove));
    load.send_once({Opcode::remove}, 1);
  }
  load.close();
  return measurement;
}

}  // namespace covey::bench
