// Clients increment one config with updates. No two acknowledged updates write the same number, and
// the final number counts each of them once, and otherwise only writes whose outcome is unknown.

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "tests/sim/workloads/workload.hpp"

namespace covey::sim {
namespace {

constexpr std::string_view kUpdatedConfig = "/updated";
constexpr int kUpdatesPerActor = 4;

class Updates final : public Workload {
 public:
  explicit Updates(WorkloadContext& context)
      : context_(context), timeline_(context.world.timeline()), running_(context.actors.size()) {}

  void act(const Actor& actor) override {
    if (running_[actor.index] < kUpdatesPerActor) {
      ++running_[actor.index];
      const recipes::ConfigUpdate update{std::string(kUpdatedConfig),
                                         {.session = actor.process.session().id}};
      attempt(actor, std::make_shared<recipes::ConfigUpdate>(update));
    }
  }

  void verify() override {
    for (const Actor& actor : context_.actors) {
      context_.world.await("the updates to end",
                           [&] { return !actor.process.running() || running_[actor.index] == 0; });
    }
    context_.call(op::Sync{});
    const Reply stored = context_.world.call(context_.verifier, op::GetData{kUpdatedConfig});
    const std::uint64_t value = std::stoull(stored.data.value_or("0"));
    timeline_.expect(value >= written_.size() && value <= written_.size() + unknown_,
                     "{} updates succeeded and {} may have, but the config is {}", written_.size(),
                     unknown_, value);
  }

 private:
  void attempt(const Actor& actor, const std::shared_ptr<recipes::ConfigUpdate>& update) {
    actor.process.recipes().read_config(
        update, [=, this, &actor](const recipes::StartResult& read) {
          if (read.ok() || read.status == Status::no_node) {
            write(actor, update, std::stoull(read.data.value_or("0")) + 1);
          } else {
            --running_[actor.index];
          }
        });
  }

  void write(const Actor& actor, const std::shared_ptr<recipes::ConfigUpdate>& update,
             std::uint64_t value) {
    ++unknown_;  // The outcome stays unknown if the client is killed.
    const auto done = [=, this, &actor](const client::Outcome& outcome) {
      unknown_ -= outcome.status == Status::outcome_unknown ? 0 : 1;
      if (outcome.status == Status::bad_version) {
        attempt(actor, update);
        return;
      }
      --running_[actor.index];
      if (outcome.ok()) {
        ++context_.counters["work: updates of a config"];
        timeline_.expect(written_.insert(value).second, "two updates wrote {}", value);
      }
    };
    actor.process.recipes().write_config(update, std::to_string(value), done);
  }

  WorkloadContext& context_;
  Timeline& timeline_;
  std::vector<int> running_;  // By actor.
  std::set<std::uint64_t> written_;
  std::uint64_t unknown_ = 0;
};

}  // namespace

std::unique_ptr<Workload> make_updates(WorkloadContext& context) {
  return std::make_unique<Updates>(context);
}

}  // namespace covey::sim
