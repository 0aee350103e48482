// Clients lock overlapping sets of paths in any order, enter their locks again, and cancel waits.
// No path may have two holders, in the sense of holds.cpp, and the token must rise on each path.
// Once the faults have stopped, every wait must end without being cancelled, and no node may stay.

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "tests/sim/workloads/workload.hpp"

namespace covey::sim {
namespace {

using recipes::RecipeId;

class LockSets final : public Workload {
 public:
  explicit LockSets(WorkloadContext& context)
      : context_(context), timeline_(context.world.timeline()), holders_(context.actors.size()) {}

  void act(const Actor& actor) override {
    const Holder& holder = holders_[actor.index];
    if (holder.holds.empty()) {
      acquire(actor);
    } else if (holder.granted && context_.random.one_in(3)) {
      enter_again(actor);
    } else if (holder.granted || context_.random.one_in(6)) {
      release_one(actor);
    }
  }

  void verify() override {
    finishing_ = true;
    context_.in_turn_of_each([this](const Actor& actor) {
      if (holders_[actor.index].granted) {
        release_all(actor);
      }
    });
    context_.world.await("every wait for several locks to end", [this] {
      return std::ranges::all_of(context_.actors, [this](const Actor& actor) {
        return !actor.process.running() || holders_[actor.index].holds.empty();
      });
    });
    context_.world.await("the nodes of released and cancelled locks to go", [this] {
      const ServerProcess* leader = context_.world.leader();
      return leader != nullptr && std::ranges::all_of(paths_, [leader](const std::string& path) {
               const auto* node = leader->replica().state().tree().find(path);
               return node == nullptr || node->child_count() == 0;
             });
    });
  }

 private:
  struct Holder {
    std::vector<std::string> paths;
    std::vector<RecipeId> holds;
    bool granted = false;
    bool lost = false;
    std::uint64_t attempt = 0;
  };

  RecipeId lock(const Actor& actor, std::span<const std::string> paths,
                const recipes::StartOptions& start) {
    Holder& holder = holders_[actor.index];
    return actor.process.recipes().lock_all(
        paths, recipes::LockMode::exclusive, "", recipes::OwnerId{1}, start,
        [&holder](const client::Outcome&) { holder.lost = true; });
  }

  void acquire(const Actor& actor) {
    Holder& holder = holders_[actor.index];
    holder.paths = {context_.random.pick(paths_), context_.random.pick(paths_)};
    const auto done = [this, &actor, &holder,
                       attempt = holder.attempt](const recipes::StartResult& started) {
      if (attempt == holder.attempt && started.ok()) {
        grant(actor, started.token);
      }
      if (attempt == holder.attempt && (!started.ok() || finishing_)) {
        release_all(actor);
      }
    };
    const auto timeout =
        context_.random.pick<Duration>({Duration{}, Milliseconds{300}, client::kForever});
    holder.holds.push_back(lock(actor, holder.paths, {timeout, done}));
  }

  // This fails only if the hold is lost, which its owner may not have heard yet.
  void enter_again(const Actor& actor) {
    Holder& holder = holders_[actor.index];
    if (std::ranges::all_of(holder.holds, [&actor](RecipeId hold) {
          return actor.process.recipes().check(hold).ok();
        })) {
      holder.holds.push_back(lock(actor, std::span(holder.paths).last(1), {}));
      timeline_.expect(actor.process.recipes().check(holder.holds.back()).ok(),
                       "{} could not enter its own lock", actor.process.name());
    }
  }

  void grant(const Actor& actor, std::int64_t token) {
    Holder& holder = holders_[actor.index];
    timeline_.note(actor.process.name(), "takes {} and {} with token {:#x}", holder.paths.front(),
                   holder.paths.back(), token);
    ++context_.counters["work: sets of locks granted"];
    for (const std::string& path : holder.paths) {
      const bool is_free = std::ranges::none_of(
          context_.actors, [&](const Actor& rival) { return holds(rival, path); });
      timeline_.expect((is_free && token >= tokens_[path]) || !actor.knows_its_deadline(),
                       "{} took {}, which is held or has had a higher token", actor.process.name(),
                       path);
      tokens_[path] = std::max(tokens_[path], token);
    }
    holder.granted = true;
  }

  [[nodiscard]] bool holds(const Actor& actor, const std::string& path) const {
    const Holder& holder = holders_[actor.index];
    ClientProcess& process = actor.process;
    return actor.knows_its_deadline() && holder.granted && !holder.lost &&
           std::ranges::count(holder.paths, path) > 0 &&
           (!process.frozen() || process.now() < process.client().session_deadline());
  }

  // The oldest hold goes first, so the later ones must keep its nodes.
  void release_one(const Actor& actor) {
    Holder& holder = holders_[actor.index];
    actor.process.recipes().close(holder.holds.front());
    holder.holds.erase(holder.holds.begin());
    if (holder.holds.empty()) {
      holder = {.attempt = holder.attempt + 1};
    }
  }

  void release_all(const Actor& actor) {
    while (!holders_[actor.index].holds.empty()) {
      release_one(actor);
    }
  }

  WorkloadContext& context_;
  Timeline& timeline_;
  const std::vector<std::string> paths_{"/set0", "/set1", "/set2"};
  std::vector<Holder> holders_;  // By actor.
  std::map<std::string, std::int64_t> tokens_;
  bool finishing_ = false;
};

}  // namespace

std::unique_ptr<Workload> make_lock_sets(WorkloadContext& context) {
  return std::make_unique<LockSets>(context);
}

}  // namespace covey::sim
