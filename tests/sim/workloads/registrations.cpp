// Clients change their registrations and kept nodes, and delete each other's kept nodes. A
// registration is never created twice in one session, and never goes back to earlier metadata. In
// the end, each running client has both its nodes, with its latest changes.

#include <functional>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "core/recipes/json.hpp"
#include "tests/sim/workloads/workload.hpp"

namespace covey::sim {
namespace {

using recipes::RecipeId;

constexpr std::string_view kRegistrationsRoot = "/registered";
constexpr std::string_view kRegisteredService = "/registered/web";

class Registrations final : public Workload {
 public:
  explicit Registrations(WorkloadContext& context)
      : context_(context), timeline_(context.world.timeline()), members_(context.actors.size()) {}

  void act(const Actor& actor) override {
    Member& member = members_[actor.index];
    recipes::Recipes& recipes = actor.process.recipes();
    if (member.registration == RecipeId{}) {
      member.registration = recipes.register_instance(
          kRegistrationsRoot,
          {.name = "web", .id = std::to_string(actor.index), .meta = {{"round", "0"}}}, {});
      member.kept = recipes.keep(kept_path(actor.index), "0", {});
      recipes.watch_children(kRegisteredService, {}, std::bind_front(&Registrations::check, this));
      return;
    }
    const auto done = [this](const client::Outcome& outcome) {
      ++context_.counters["work: changes to registrations"];
      timeline_.expect(outcome.ok() || outcome.status == Status::outcome_unknown ||
                           outcome.status == Status::closed,
                       "a change to a registration failed: {}", outcome.detail);
    };
    if (context_.random.one_in(5)) {
      const std::size_t victim = context_.random.between(0, members_.size() - 1);
      context_.submit(actor, op::Remove{kept_path(victim)}, {}, [](const Reply&) {});
    } else if (context_.random.one_in(4)) {
      member.enabled = !member.enabled;
      recipes.update_instance(member.registration, {.enabled = member.enabled}, done);
    } else {
      const std::string round = std::to_string(++member.round);
      recipes::InstanceUpdate update;
      update.meta.emplace().emplace("round", round);
      recipes.update_instance(member.registration, update, done);
      recipes.set_kept_data(member.kept, round, done);
    }
  }

  void verify() override {
    World& world = context_.world;
    for (const Actor& actor : context_.actors) {
      if (!actor.process.running() || members_[actor.index].registration == RecipeId{}) {
        continue;
      }
      for (const Duration end = world.now() + World::kDefaultTimeout; !has_its_nodes(actor);
           world.run_for(Milliseconds{100})) {
        timeline_.expect(world.now() < end, "the kept nodes of {} stay missing or out of date",
                         actor.process.name());
      }
    }
  }

 private:
  struct Member {
    RecipeId registration{};
    RecipeId kept{};
    std::uint64_t round = 0;
    bool enabled = true;
  };

  static std::string kept_path(std::size_t actor) { return text("/kept/{}", actor); }

  // Compares what one client sees with all that any client has seen.
  void check(const recipes::View& view) {
    for (const auto& [path, entry] : view.entries) {
      const Zxid created =
          created_.emplace(entry->stat.ephemeral_owner, entry->stat.czxid).first->second;
      timeline_.expect(created == entry->stat.czxid, "{} vanished while its session lived", path);

      const recipes::Instance instance = recipes::read_instance(entry->data.value()).instance;
      std::map<Zxid, std::uint64_t>& rounds = rounds_[path];
      const auto seen =
          rounds.emplace(entry->stat.mzxid, std::stoull(instance.meta.at("round"))).first;
      timeline_.expect(
          (seen == rounds.begin() || std::prev(seen)->second <= seen->second) &&
              (std::next(seen) == rounds.end() || seen->second <= std::next(seen)->second),
          "{} went back to earlier metadata", path);
    }
  }

  bool has_its_nodes(const Actor& actor) {
    const Member& member = members_[actor.index];
    const std::string round = std::to_string(member.round);
    const Reply kept = context_.world.call(context_.verifier, op::GetData{kept_path(actor.index)});
    const Reply record = context_.world.call(
        context_.verifier, op::GetData{text("{}/{}", kRegisteredService, actor.index)});
    const SessionId session = actor.process.session().id;
    if (!record.ok() || record.stat.ephemeral_owner != session) {
      return false;
    }
    const recipes::Instance instance = recipes::read_instance(record.data.value()).instance;
    return instance.meta.at("round") == round && instance.enabled == member.enabled &&
           kept.data == round && kept.stat.ephemeral_owner == session;
  }

  WorkloadContext& context_;
  Timeline& timeline_;
  std::vector<Member> members_;  // By actor.
  std::map<SessionId, Zxid> created_;
  std::map<std::string, std::map<Zxid, std::uint64_t>> rounds_;  // By path, and then by mzxid.
};

}  // namespace

std::unique_ptr<Workload> make_registrations(WorkloadContext& context) {
  return std::make_unique<Registrations>(context);
}

}  // namespace covey::sim
