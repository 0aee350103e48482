// Clients add positive amounts to one counter. Those with extensions ask the leader to add, and the
// others compare and set. Each add that succeeds must get a range of values to itself, above all
// that had been answered when it began. Only adds in doubt may explain the gaps between ranges.

#include <algorithm>
#include <map>
#include <vector>

#include "tests/sim/workloads/workload.hpp"

namespace covey::sim {
namespace {

class SharedCounter final : public Workload {
 public:
  explicit SharedCounter(WorkloadContext& context)
      : context_(context), timeline_(context.world.timeline()), calls_(context.actors.size()) {}

  void act(const Actor& actor) override {
    const auto amount = static_cast<std::int64_t>(context_.random.between(1, 1000));
    in_doubt_ += amount;
    ++calls_[actor.index];
    const auto done = [this, &actor, amount, floor = highest_](const recipes::StartResult& added) {
      --calls_[actor.index];
      in_doubt_ -= added.status == Status::outcome_unknown ? 0 : amount;
      if (added.ok()) {
        ++context_.counters["work: adds to a counter"];
        const bool is_new = amounts_.emplace(added.count, amount).second;
        timeline_.expect(is_new && added.count - amount >= floor,
                         "adding {} gave {}, after the counter had reached {}", amount, added.count,
                         floor);
        highest_ = std::max(highest_, added.count);
      }
    };
    const Duration timeout = context_.random.one_in(10) ? Milliseconds{3} : Milliseconds{5000};
    actor.process.recipes().add_to_counter(kPath, amount, {}, {timeout, done});
  }

  void verify() override {
    context_.world.await("the adds to end", [this] {
      return std::ranges::none_of(context_.actors, [this](const Actor& actor) {
        return actor.process.running() && calls_[actor.index] > 0;
      });
    });
    const Pending<recipes::StartResult> read;
    context_.verifier.in_turn(
        [&] { context_.verifier.recipes().read_counter(kPath, {.done = read}); });
    const std::int64_t total = context_.world.await(read).count;

    std::int64_t previous = 0;
    std::int64_t certain = 0;
    for (const auto& [value, amount] : amounts_) {
      timeline_.expect(value - amount >= previous, "the adds that gave {} and {} overlap", previous,
                       value);
      previous = value;
      certain += amount;
    }
    timeline_.expect(read->ok() && total >= previous && total <= certain + in_doubt_,
                     "the counter is {}, after adds of {} and perhaps {} more", total, certain,
                     in_doubt_);
  }

 private:
  static constexpr std::string_view kPath = "/counters/shared";

  WorkloadContext& context_;
  Timeline& timeline_;
  std::vector<std::size_t> calls_;                // By actor.
  std::map<std::int64_t, std::int64_t> amounts_;  // By the value that the add gave.
  std::int64_t highest_ = 0;
  std::int64_t in_doubt_ = 0;
};

}  // namespace

std::unique_ptr<Workload> make_counters(WorkloadContext& context) {
  return std::make_unique<SharedCounter>(context);
}

}  // namespace covey::sim
