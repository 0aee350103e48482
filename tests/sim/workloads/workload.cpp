#include "tests/sim/workloads/workload.hpp"

#include <utility>
#include <variant>

#include "core/base/codec.hpp"

namespace covey::sim {
namespace {

bool is_possible(Status status) {
  switch (status) {
    case Status::ok:
    case Status::no_node:
    case Status::node_exists:
    case Status::bad_version:
    case Status::timeout:
    case Status::unavailable:
    case Status::session_expired:
    case Status::outcome_unknown: return true;
    default: return false;
  }
}

}  // namespace

void WorkloadContext::submit(const Actor& actor, const client::Operation& request,
                             client::CallOptions options, client::Completion done, Status refusal) {
  client::Client& client = actor.process.client();
  if (random.one_in(20)) {
    options.timeout = random.between(Milliseconds{1}, Milliseconds{500});
  }
  const Instant due = client.now() + options.timeout.value_or(client.options().call_timeout);
  const SessionId session = client.session().id;
  const bool is_write =
      std::holds_alternative<op::Create>(request) || std::holds_alternative<op::SetData>(request) ||
      std::holds_alternative<op::Remove>(request) || std::holds_alternative<op::Multi>(request);
  client.submit(
      request, options, [=, this, &actor, &client, done = std::move(done)](Reply&& reply) {
        Timeline& timeline = world.timeline();
        ++calls;
        timeline.expect(is_possible(reply.status) || reply.status == refusal,
                        "a call by {} ended with {}: {}", actor.process.name(),
                        name_of(reply.status), reply.detail);
        timeline.expect(
            !is_write || !reply.ok() || session == SessionId{} || client.session().id == session,
            "a write by {} outlived its session", actor.process.name());
        if (reply.status == Status::outcome_unknown) {
          ++counters["work: calls whose outcome was unknown"];
          timeline.expect(!client.options().extensions || client.now() >= due ||
                              client.session().id != session ||
                              client.session().state == client::State::expired ||
                              session == SessionId{},
                          "{} lost an outcome within its session and its timeout: {}",
                          actor.process.name(), reply.detail);
        }
        done(std::move(reply));
      });
}

Reply WorkloadContext::call(const client::Operation& request) {
  Reply reply = world.call(verifier, request);
  world.timeline().expect(reply.ok(), "with no fault left, a call failed: {}", reply.detail);
  world.timeline().throw_if_violated();
  return reply;
}

void WorkloadContext::in_turn_of_each(const std::function<void(const Actor&)>& act) const {
  for (const Actor& actor : actors) {
    if (actor.process.running()) {
      actor.process.in_turn([&] { act(actor); });
    }
  }
}

Bytes WorkloadContext::value_for(std::uint64_t number) {
  const std::size_t padding = random.one_in(3) ? random.between(0, max_padding) : 0;
  Bytes value = encode(number);
  value.append(padding, random.pick({'\0', 'x'}));
  return value;
}

std::uint64_t number_in(const Reply& reply) {
  return decode<std::uint64_t>(reply.data.value_or("")).value_or(0);
}

}  // namespace covey::sim
