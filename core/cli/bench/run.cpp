#include "core/cli/bench/run.hpp"

#include <random>
#include <stdexcept>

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

Source once(Request request) {
  return counted(1, [request](std::uint32_t) { return request; });
}

Source on_every_key(const Plan& plan, Opcode opcode) {
  return counted(plan.keys, [opcode](std::uint32_t key) { return Request{opcode, key}; });
}

unsigned read_percent(const Plan& plan) {
  if (plan.workload == "mixed") {
    return plan.read_percent;
  }
  return plan.workload == "read" ? 100 : 0;
}

Source reads_and_writes(const Plan& plan) {
  return [end = Clock::now() + from_seconds(plan.warm_up_seconds + plan.seconds), keys = plan.keys,
          reads = read_percent(plan), random = std::mt19937_64(runtime::random_bits())](
             Clock::time_point now) mutable -> std::optional<Request> {
    if (now >= end) {
      return std::nullopt;
    }
    const std::uint64_t bits = random();
    return Request{(bits >> 32U) % 100 < reads ? Opcode::get_data : Opcode::set_data,
                   static_cast<std::uint32_t>(bits) % keys};
  };
}

}  // namespace

Measurement run(const Plan& plan) {
  client::Options target;
  if (const auto parsed = client::parse_connection_string(plan.servers, target); !parsed.ok()) {
    throw std::invalid_argument(parsed.detail);
  }
  const std::string root = text("{}/covey-bench-{:016x}", target.chroot, runtime::random_bits());
  Load load(target.servers, plan.connections, Dataset(root, plan.value_bytes));
  load.run(1, once({Opcode::create}));

  Measurement measurement;
  if (plan.workload == "create") {
    measurement = load.run(plan.in_flight, on_every_key(plan, Opcode::create));
  } else {
    load.run(kChoreInFlight, on_every_key(plan, Opcode::create));
    load.send_on_each_connection({Opcode::sync});  // So that every server has every node.
    measurement =
        load.run(plan.in_flight, reads_and_writes(plan), from_seconds(plan.warm_up_seconds));
  }

  if (!plan.keep) {
    load.run(kChoreInFlight, on_every_key(plan, Opcode::remove));
    load.run(1, once({Opcode::remove}));
  }
  load.send_on_each_connection({Opcode::close_session});
  return measurement;
}

}  // namespace covey::bench
