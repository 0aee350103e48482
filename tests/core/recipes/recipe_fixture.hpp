#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "core/recipes/recipes.hpp"
#include "tests/core/client/printing.hpp"
#include "tests/sim/world/world.hpp"

namespace covey::recipes {

namespace op = client::op;
using client::is;
using client::is_ok;
using client::kForever;
using sim::ClientProcess;
using sim::Pending;
using sim::ServerProcess;
using Names = std::vector<std::string>;

// One use of a recipe, and everything that it has reported.
struct RecipeProbe {
  ClientProcess* client = nullptr;
  RecipeId id{};
  Pending<StartResult> started;
  Pending<Outcome> lost;
  std::vector<View> views;

  [[nodiscard]] bool active() const { return started.ready() && started->ok() && !lost.ready(); }
  [[nodiscard]] Outcome check() const;
  Pending<Outcome> close() const;
  Pending<Outcome> leave(Duration timeout = kForever) const;
  // These describe the latest view. entries() gives "path=data" for each entry, and values() the
  // data.
  [[nodiscard]] Names entries() const;
  [[nodiscard]] Names values() const;
};

// A fixture that runs recipes on a simulated ensemble. The parameter says whether clients use
// Covey's extensions. Without them, replies can be lost as they are with ZooKeeper.
class RecipeTest : public testing::TestWithParam<bool> {
 protected:
  explicit RecipeTest(
      const sim::WorldOptions& options = {.server = {.reap_interval = Milliseconds{500}}})
      : world(options) {}

  ClientProcess& connect(const std::vector<ServerProcess*>& servers = {},
                         client::Options options = {});

  using Launch = std::function<RecipeId(Recipes&, StartOptions, OnOutcome, ViewListener)>;
  RecipeProbe& start(ClientProcess& client, Duration timeout, const Launch& launch);

  RecipeProbe& lock(ClientProcess& client, std::string_view path = "/lock",
                    Duration timeout = kForever, LockMode mode = LockMode::exclusive);
  RecipeProbe& read_lock(ClientProcess& client) {
    return lock(client, "/lock", kForever, LockMode::shared);
  }
  RecipeProbe& lease(ClientProcess& client, std::int32_t permits, Duration timeout = kForever);
  RecipeProbe& lead(ClientProcess& client, std::string_view name);
  RecipeProbe& enter(ClientProcess& client, std::int32_t parties, Duration timeout = kForever);
  RecipeProbe& register_instance(ClientProcess& client, const Instance& instance,
                                 Duration timeout = kForever);
  RecipeProbe& watch_service(ClientProcess& client, std::string_view name);
  RecipeProbe& watch_config(ClientProcess& client, std::string_view path, bool required);
  RecipeProbe& watch_leader(ClientProcess& client);
  RecipeProbe& watch_subtree(ClientProcess& client, std::string_view path);
  RecipeProbe& set_config(ClientProcess& client, std::string_view path, BytesView json,
                          std::int64_t expected = kAnyConfig, Duration timeout = kForever);

  // Waits for the start, which must succeed.
  RecipeProbe& ready(RecipeProbe& use);
  StartResult outcome(const RecipeProbe& use) { return world.await(use.started); }
  // Runs long enough for everything to happen that does not wait for a timeout.
  void settle() { world.run_for(Milliseconds{400}); }
  // Returns the sorted children as another client sees them now, or none if the node is missing.
  Names children(std::string_view path);
  client::Reply call(const client::Operation& request);

  // Disconnects the client until world.heal(). The client notices at once.
  void cut_off(ClientProcess& client);
  // The client's requests still arrive, but no replies come back on its current connection.
  void drop_replies(ClientProcess& client);
  // Ends the client's session, and returns once the servers have applied that.
  void expire(ClientProcess& client);

  sim::World world;

 private:
  std::deque<RecipeProbe> uses_;
  ClientProcess* inspector_ = nullptr;
};

}  // namespace covey::recipes
