// Each client pipelines creates, sets, deletes, multis and reads on nodes that nobody else changes,
// so a model can predict every reply, failures included. After an unknown outcome the model keeps
// both possible states.

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <vector>

#include "tests/sim/workloads/workload.hpp"

namespace covey::sim {
namespace {

constexpr std::size_t kSlots = 3;
// These two limit the number of states that the model has to keep.
constexpr std::size_t kMaxOpenCalls = 10;
constexpr std::size_t kMaxStatesToWrite = 8;

struct Node {
  std::uint64_t value;
  std::int32_t version;
  SessionId owner;

  auto operator<=>(const Node&) const = default;
};
using State = std::array<std::optional<Node>, kSlots>;

enum class Verb : std::uint8_t { create, create_ephemeral, set, remove, read };

struct Step {
  Verb verb;
  std::size_t slot;
  std::int32_t version;
  std::uint64_t value;
};

struct Call {
  std::vector<Step> steps;  // Several steps make a multi.
  SessionId session;
  std::optional<Reply> reply;
};

Status apply(const Step& step, SessionId session, State& state) {
  std::optional<Node>& node = state.at(step.slot);
  if (step.verb == Verb::create || step.verb == Verb::create_ephemeral) {
    if (node) {
      return Status::node_exists;
    }
    node = Node{step.value, 0, step.verb == Verb::create ? SessionId{} : session};
    return Status::ok;
  }
  if (!node) {
    return Status::no_node;
  }
  if (step.verb == Verb::read) {
    return Status::ok;
  }
  if (step.version != protocol::kAnyVersion && step.version != node->version) {
    return Status::bad_version;
  }
  node = step.verb == Verb::set ? std::optional(Node{step.value, node->version + 1, node->owner})
                                : std::nullopt;
  return Status::ok;
}

// Applies all of the call's steps, or none.
Status apply(const Call& call, State& state) {
  // A client opens a session only after its last one has ended.
  for (std::optional<Node>& node : state) {
    if (node && node->owner != SessionId{} && node->owner != call.session) {
      node.reset();
    }
  }
  State changed = state;
  for (const Step& step : call.steps) {
    if (const Status status = apply(step, call.session, changed); status != Status::ok) {
      return status;
    }
  }
  state = changed;
  return Status::ok;
}

bool describes(const Call& call, const State& state) {
  const Step& step = call.steps.front();
  if (!call.reply->ok() || call.steps.size() > 1 || step.verb == Verb::remove) {
    return true;
  }
  const protocol::Stat& stat = call.reply->stat;
  const std::uint64_t value = step.verb == Verb::read ? number_in(*call.reply) : step.value;
  return state.at(step.slot) == Node{value, stat.version, stat.ephemeral_owner};
}

std::set<State> states_after(const Call& call, const std::set<State>& states) {
  const Status status = call.reply->status;
  if (status == Status::timeout || status == Status::unavailable ||
      status == Status::session_expired) {
    return states;
  }
  std::set<State> after = status == Status::outcome_unknown ? states : std::set<State>{};
  for (State state : states) {
    const Status predicted = apply(call, state);
    if (status == Status::outcome_unknown || (status == predicted && describes(call, state))) {
      after.insert(state);
    }
  }
  return after;
}

class PrivateNodes final : public Workload {
 public:
  explicit PrivateNodes(WorkloadContext& context)
      : context_(context), models_(context.actors.size()) {
    for (const Actor& actor : context.actors) {
      const std::string directory = text("/private{}", actor.index);
      context.call(op::Create{directory});
      for (std::size_t slot = 0; slot < kSlots; ++slot) {
        models_[actor.index].paths.at(slot) = text("{}/{}", directory, slot);
      }
    }
  }

  void act(const Actor& actor) override {
    const Model& model = models_[actor.index];
    Random& random = context_.random;
    if (actor.process.session().id == SessionId{} || model.open.size() >= kMaxOpenCalls) {
      return;
    }
    if (model.states.size() > kMaxStatesToWrite || random.one_in(4)) {
      submit(actor, {{.verb = Verb::read, .slot = random.below(kSlots)}});
      return;
    }
    std::vector<Step> steps(random.pick({1U, 1U, 1U, 2U, 3U}));
    for (Step& step : steps) {
      step = {.verb = random.pick({Verb::create, Verb::create_ephemeral, Verb::set, Verb::remove}),
              .slot = random.below(kSlots),
              .version = random.pick({protocol::kAnyVersion, protocol::kAnyVersion, 0, 1}),
              .value = ++last_value_};
    }
    submit(actor, steps);
  }

  void verify() override {
    for (const Actor& actor : context_.actors) {
      if (!actor.process.running()) {
        continue;
      }
      actor.process.in_turn([&] {
        for (std::size_t slot = 0; slot < kSlots; ++slot) {
          submit(actor, {{.verb = Verb::read, .slot = slot}});
        }
      });
      context_.world.await("the last reads", [&] { return models_[actor.index].open.empty(); });
    }
  }

 private:
  struct Model {
    std::array<std::string, kSlots> paths;
    std::set<State> states{State{}};  // The states that fit every reply so far.
    std::deque<Call> open;            // The unchecked calls, oldest first.
  };

  void submit(const Actor& actor, const std::vector<Step>& steps) {
    Model& model = models_[actor.index];
    Call& call = model.open.emplace_back(Call{steps, actor.process.session().id});
    std::deque<Bytes> values;
    std::vector<op::Write> writes;
    for (const Step& step : steps) {
      const std::string& path = model.paths.at(step.slot);
      const Bytes& value = values.emplace_back(context_.value_for(step.value));
      switch (step.verb) {
        case Verb::create: writes.emplace_back(op::Create{path, value}); break;
        case Verb::create_ephemeral:
          writes.emplace_back(op::Create{path, value, protocol::CreateMode::ephemeral});
          break;
        case Verb::set: writes.emplace_back(op::SetData{path, value, step.version}); break;
        case Verb::remove: writes.emplace_back(op::Remove{path, step.version}); break;
        case Verb::read: break;
      }
    }
    context_.submit(actor, request_for(writes, model.paths.at(steps.front().slot)),
                    {.session = call.session}, [this, &actor, &call](Reply&& reply) {
                      call.reply = std::move(reply);
                      check_answered_calls(actor);
                    });
  }

  static client::Operation request_for(const std::vector<op::Write>& writes,
                                       std::string_view path) {
    if (writes.empty()) {
      return op::GetData{path};
    }
    if (writes.size() > 1) {
      return op::Multi{writes};
    }
    if (const auto* create = std::get_if<op::Create>(writes.data())) {
      return *create;
    }
    if (const auto* set = std::get_if<op::SetData>(writes.data())) {
      return *set;
    }
    return std::get<op::Remove>(writes.front());
  }

  void check_answered_calls(const Actor& actor) {
    static constexpr std::array kVerbs{"create", "create ephemeral", "set", "remove", "read"};
    Timeline& timeline = context_.world.timeline();
    Model& model = models_[actor.index];
    for (; !model.open.empty() && model.open.front().reply; model.open.pop_front()) {
      const Call& call = model.open.front();
      for (const Step& step : call.steps) {
        timeline.note(actor.process.name(), "{} {} (value {}, version {}, of {} steps): {}",
                      kVerbs.at(raw(step.verb)), model.paths.at(step.slot),
                      step.verb == Verb::read ? number_in(*call.reply) : step.value, step.version,
                      call.steps.size(), name_of(call.reply->status));
      }
      model.states = states_after(call, model.states);
      timeline.expect(!model.states.empty(),
                      "{} got an answer ({}) that its own earlier calls rule out",
                      actor.process.name(), name_of(call.reply->status));
    }
  }

  WorkloadContext& context_;
  std::vector<Model> models_;  // By actor.
  std::uint64_t last_value_ = 0;
};

}  // namespace

std::unique_ptr<Workload> make_private_nodes(WorkloadContext& context) {
  return std::make_unique<PrivateNodes>(context);
}

}  // namespace covey::sim
