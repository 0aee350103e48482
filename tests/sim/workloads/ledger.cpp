// Clients append sequential nodes to one directory, so its final listing is the history of their
// writes. An acknowledged append must be there once, a refused one never, and all in order.

#include <algorithm>
#include <vector>

#include "tests/sim/workloads/workload.hpp"

namespace covey::sim {
namespace {

class Ledger final : public Workload {
 public:
  explicit Ledger(WorkloadContext& context)
      : context_(context), timeline_(context.world.timeline()) {
    context.call(op::Create{"/ledger"});
  }

  void act(const Actor& actor) override {
    const std::size_t number = appends_.size();
    appends_.push_back({.actor = &actor, .began = timeline_.now()});
    const std::string prefix = text("/ledger/{}-", number);
    context_.submit(actor, op::Create{prefix, "", protocol::CreateMode::persistent_sequential}, {},
                    [this, number](const Reply& reply) {
                      Append& append = appends_[number];
                      append.status = reply.status;
                      append.ended = timeline_.now();
                      append.path = reply.path;
                      timeline_.note(append.actor->process.name(), "append {}: {} at zxid {:#x}",
                                     number, name_of(reply.status), raw(reply.stat.czxid));
                    });
  }

  void verify() override {
    std::map<std::string, std::size_t> by_sequence;
    for (const std::string& name : context_.call(op::GetChildren{"/ledger"}).names) {
      const std::size_t number = std::stoul(name);
      Append& append = appends_.at(number);
      timeline_.expect(!append.found, "append {} was applied twice", number);
      timeline_.expect(append.status != Status::ok || append.path == "/ledger/" + name,
                       "append {} was acknowledged as {}, but is {}", number, append.path, name);
      timeline_.expect(by_sequence.emplace(name.substr(name.find('-')), number).second,
                       "the sequence number of {} was given out twice", name);
      append.found = true;
    }
    for (std::size_t number = 0; number < appends_.size(); ++number) {
      const Append& append = appends_[number];
      timeline_.expect(
          append.status == Status::outcome_unknown || append.found == (append.status == Status::ok),
          "append {} ended with {}, but is {}", number, name_of(append.status),
          append.found ? "present" : "missing");
    }
    check_order(by_sequence);
  }

 private:
  struct Append {
    const Actor* actor;
    Duration began;
    Duration ended{};
    Status status = Status::outcome_unknown;  // It stays so if the client is killed first.
    std::string path;
    bool found = false;
  };

  void check_order(const std::map<std::string, std::size_t>& by_sequence) const {
    std::vector<std::size_t> latest_of_actor(context_.actors.size());
    Duration latest_beginning{};
    for (const auto& [sequence, number] : by_sequence) {
      const Append& append = appends_[number];
      std::size_t& latest = latest_of_actor[append.actor->index];
      timeline_.expect(number >= latest, "append {} of {} overtook its append {}", latest,
                       append.actor->process.name(), number);
      timeline_.expect(append.status != Status::ok || append.ended >= latest_beginning,
                       "append {} stands behind one that began after it had ended", number);
      latest = number;
      latest_beginning = std::max(latest_beginning, append.began);
    }
  }

  WorkloadContext& context_;
  Timeline& timeline_;
  std::vector<Append> appends_;
};

}  // namespace

std::unique_ptr<Workload> make_ledger(WorkloadContext& context) {
  return std::make_unique<Ledger>(context);
}

}  // namespace covey::sim
