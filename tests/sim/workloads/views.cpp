// Clients publish a config and register a service, and watch both. A view never goes backwards, and
// in the end shows the last config and each registration exactly once, whatever expired on the way.

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "tests/sim/workloads/workload.hpp"

namespace covey::sim {
namespace {

using recipes::RecipeId;
using recipes::View;

constexpr std::string_view kConfig = "/config";
constexpr std::string_view kService = "mail";

class Views final : public Workload {
 public:
  explicit Views(WorkloadContext& context) : context_(context), members_(context.actors.size()) {
    context.call(op::Create{kConfig, "0"});
  }

  void act(const Actor& actor) override {
    Member& member = members_[actor.index];
    recipes::Recipes& recipes = actor.process.recipes();
    if (member.config == RecipeId{}) {
      member.config = recipes.watch_config(kConfig, {}, {}, forwards_only(actor));
      member.service =
          recipes.watch_service(recipes::kRegistryRoot, kService, {}, forwards_only(actor));
      member.subtree = recipes.watch_subtree(kFirstPrivateDirectory, {}, forwards_only(actor));
    } else if (!context_.random.one_in(4)) {
      recipes.set_config(kConfig, text("{}", ++last_config_), recipes::kAnyConfig,
                         {.timeout = Milliseconds{2000}});
    } else if (member.registration == RecipeId{}) {
      member.registration = recipes.register_instance(
          recipes::kRegistryRoot,
          {.name = std::string{kService}, .address = actor.process.name(), .port = 25}, {});
    } else {
      recipes.close(std::exchange(member.registration, {}));
    }
  }

  void verify() override {
    std::multiset<std::string> registered;
    for (const Actor& actor : context_.actors) {
      if (actor.process.running() && members_[actor.index].registration != RecipeId{}) {
        registered.insert(actor.process.name());
      }
    }
    for (const Actor& actor : context_.actors) {
      const Member& member = members_[actor.index];
      if (actor.process.running() && member.config != RecipeId{}) {
        await_view(actor, member.service,
                   [&](const View& view) { return addresses_in(view) == registered; });
        await_view(actor, member.config,
                   [&](const View& view) { return is_current(view, kConfig); });
        await_view(actor, member.subtree,
                   [&](const View& view) { return is_current(view, kFirstPrivateDirectory); });
      }
    }
  }

 private:
  struct Member {
    RecipeId config{};
    RecipeId service{};
    RecipeId subtree{};
    RecipeId registration{};
  };

  recipes::ViewListener forwards_only(const Actor& actor) {
    return [this, &actor, newest = std::map<std::string, Zxid>{}](const View& view) mutable {
      for (const auto& [path, entry] : view.entries) {
        context_.world.timeline().expect(
            entry->stat.mzxid >= std::exchange(newest[path], entry->stat.mzxid),
            "{} went backwards in a view of {}", path, actor.process.name());
      }
    };
  }

  static std::multiset<std::string> addresses_in(const View& view) {
    std::multiset<std::string> addresses;
    for (const auto& entry : view.entries) {
      addresses.insert(entry.second->instance.value().address);
    }
    return addresses;
  }

  // Compares a view of one node and its children with the tree.
  bool is_current(const View& view, std::string_view root) {
    return view.entries.size() == context_.call(op::GetChildren{root}).names.size() + 1 &&
           std::ranges::all_of(view.entries, [&](const auto& entry) {
             return context_.world.call(context_.verifier, op::Exists{entry.first}).stat.mzxid ==
                    entry.second->stat.mzxid;
           });
  }

  // `is_right` gets a copy of the view, because it may let time pass.
  void await_view(const Actor& actor, RecipeId id,
                  const std::function<bool(const View&)>& is_right) {
    World& world = context_.world;
    for (const Duration end = world.now() + World::kDefaultTimeout;;
         world.run_for(Milliseconds{100})) {
      const View* view = actor.process.recipes().view(id);
      if (view != nullptr && !view->stale && is_right(View{*view})) {
        return;
      }
      world.timeline().expect(world.now() < end, "view {} of {} stays out of date", raw(id),
                              actor.process.name());
    }
  }

  WorkloadContext& context_;
  std::vector<Member> members_;  // By actor.
  std::uint64_t last_config_ = 0;
};

}  // namespace

std::unique_ptr<Workload> make_views(WorkloadContext& context) {
  return std::make_unique<Views>(context);
}

}  // namespace covey::sim
