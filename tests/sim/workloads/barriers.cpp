// Clients meet at one double barrier, round after round. Nobody gets in before enough parties have
// come, and nobody gets out while a member of its round is still inside.

#include <algorithm>
#include <vector>

#include "tests/sim/workloads/workload.hpp"

namespace covey::sim {
namespace {

constexpr std::string_view kBarrierPath = "/barrier";

class Barriers final : public Workload {
 public:
  explicit Barriers(WorkloadContext& context)
      : context_(context),
        timeline_(context.world.timeline()),
        parties_(context.random.pick({2, 2, 3})),
        members_(context.actors.size()) {}

  void act(const Actor& actor) override {
    const Phase phase = members_[actor.index].phase;
    if (phase == Phase::outside) {
      enter(actor);
    } else if (context_.random.one_in(30)) {
      withdraw(actor);
    } else if (phase == Phase::inside) {
      leave(actor);
    }
  }

  // A new round must complete, whatever the faults have left behind.
  void verify() override {
    World& world = context_.world;
    context_.in_turn_of_each([this](const Actor& actor) { withdraw(actor); });
    const auto is_empty = [&] {
      const Reply listing = world.call(context_.verifier, op::GetChildren{kBarrierPath});
      return std::ranges::all_of(listing.names, [](const auto& name) { return name == "ready"; });
    };
    for (const Duration end = world.now() + World::kDefaultTimeout; !is_empty();
         world.run_for(Milliseconds{100})) {
      timeline_.expect(world.now() < end, "members that withdrew stay in the barrier");
    }
    std::int32_t through = 0;
    recipes::Recipes& recipes = context_.verifier.recipes();
    for (std::int32_t left = parties_; left > 0; --left) {
      const auto id = std::make_shared<recipes::RecipeId>();
      const auto go_on = [&, id](const recipes::StartResult& /*entered*/) {
        recipes.leave_barrier(*id, client::kForever,
                              [&](const client::Outcome& out) { through += out.ok() ? 1 : 0; });
      };
      context_.verifier.in_turn(
          [&] { *id = recipes.enter_barrier(kBarrierPath, parties_, {.done = go_on}); });
    }
    world.await("a last round of the barrier", [&] { return through == parties_; });
  }

 private:
  enum class Phase : std::uint8_t { outside, entering, inside, leaving };

  struct Member {
    Phase phase = Phase::outside;
    recipes::RecipeId barrier{};
    std::uint64_t attempt = 0;
    SessionId session{};  // Its session when it began to enter.
    Duration began{};
    Duration entered{};
    // The member has had no node since this time. One that gave up is not told when its node goes.
    Duration gone_since{};
  };

  Duration timeout() {
    return context_.random.pick<Duration>({Milliseconds{400}, client::kForever});
  }

  // Runs `next` unless the attempt has been given up or has failed.
  template <typename Next>
  auto then(const Actor& actor, Next next) {
    Member& member = members_[actor.index];
    return [&member, next, attempt = member.attempt](const client::Outcome& outcome) {
      if (attempt == member.attempt) {
        member.phase = Phase::outside;
        if (outcome.ok()) {
          next();
        }
      }
    };
  }

  void enter(const Actor& actor) {
    Member& member = members_[actor.index];
    timeline_.note(actor.process.name(), "comes to the barrier");
    member.phase = Phase::entering;
    member.session = actor.process.session().id;
    member.began = timeline_.now();
    member.gone_since = Duration::max();
    member.barrier = actor.process.recipes().enter_barrier(
        kBarrierPath, parties_,
        {.timeout = timeout(), .done = then(actor, [this, &actor] { got_in(actor); })});
  }

  void got_in(const Actor& actor) {
    Member& member = members_[actor.index];
    timeline_.note(actor.process.name(), "is inside the barrier");
    const auto met = std::ranges::count_if(
        members_, [&](const Member& other) { return other.gone_since >= member.began; });
    timeline_.expect(met >= parties_, "{} got into the barrier when only {} of {} had come",
                     actor.process.name(), met, parties_);
    member.phase = Phase::inside;
    member.entered = timeline_.now();
  }

  void leave(const Actor& actor) {
    Member& member = members_[actor.index];
    timeline_.note(actor.process.name(), "begins to leave the barrier");
    member.phase = Phase::leaving;
    // A round cannot begin while the node of an earlier one's member is there.
    const Duration same_round_before = keeps_its_node(actor) ? timeline_.now() : Duration{};
    actor.process.recipes().leave_barrier(member.barrier, timeout(), then(actor, [=, this, &actor] {
                                            got_out(actor, same_round_before);
                                          }));
  }

  void got_out(const Actor& actor, Duration same_round_before) {
    timeline_.note(actor.process.name(), "is out of the barrier");
    ++context_.counters["work: barriers passed"];
    if (keeps_its_node(actor)) {
      members_[actor.index].gone_since = timeline_.now();
    }
    for (const Actor& other : context_.actors) {
      const Member& member = members_[other.index];
      timeline_.expect(member.phase != Phase::inside || member.entered >= same_round_before ||
                           !keeps_its_node(other),
                       "{} got out of the barrier while {} was inside", actor.process.name(),
                       other.process.name());
    }
  }

  [[nodiscard]] bool keeps_its_node(const Actor& actor) const {
    const SessionId session = members_[actor.index].session;
    return session != SessionId{} && actor.process.trusted_session() == session;
  }

  void withdraw(const Actor& actor) {
    Member& member = members_[actor.index];
    timeline_.note(actor.process.name(), "withdraws from the barrier");
    actor.process.recipes().close(member.barrier);
    member.phase = Phase::outside;
    ++member.attempt;
  }

  WorkloadContext& context_;
  Timeline& timeline_;
  std::int32_t parties_;
  std::vector<Member> members_;  // By actor.
};

}  // namespace

std::unique_ptr<Workload> make_barriers(WorkloadContext& context) {
  return std::make_unique<Barriers>(context);
}

}  // namespace covey::sim
