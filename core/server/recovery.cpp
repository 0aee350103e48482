#include "core/server/recovery.hpp"

#include <optional>
#include <utility>

#include "core/storage/recovery.hpp"
#include "core/tree/image.hpp"
#include "core/tree/reconfig.hpp"

namespace covey::server {
namespace {

Recovered start_with(std::unique_ptr<tree::State> state, const Options& options,
                     StoredBytes bytes = {}) {
  zab::History history(state->applied(), roll_of(*state, options));
  return {{}, std::move(state), std::move(history), bytes};
}

std::string listed(const std::vector<ServerId>& ids) {
  std::string list;
  for (const ServerId id : ids) {
    list += text("{}{}", list.empty() ? "" : ", ", raw(id));
  }
  return list;
}

class StateReplay final : public storage::Replay {
 public:
  StateReplay(Recovered& result, const Options& options) : result_(result), options_(options) {}

  void start_from(Zxid snapshot) override {
    result_ = start_with(tree::State::initial(), options_);
    loader_ = tree::ImageLoader(snapshot);
  }

  bool snapshot_part(BytesView part) override {
    result_.bytes.snapshot += part.size();
    loader_.add(part);
    if (!part.empty()) {
      return true;
    }
    auto state = std::move(loader_).finish();
    if (!state) {
      return false;
    }
    result_ = start_with(std::move(state), options_, result_.bytes);
    return true;
  }

  void entry(storage::Entry entry) override {
    zab::History& history = result_.history;
    while (const storage::Entry* committed = history.deliver_next(entry.committed())) {
      result_.bytes.log_since += committed->encoded().size();
      tree::for_each_transaction(committed->payload(), committed->first(),
                                 [this](const tree::Transaction& transaction) {
                                   result_.state->apply(transaction, nobody_, /*wanted=*/false);
                                 });
    }
    history.append(std::move(entry));
    history.evict(history.last(), options_.history_bytes);
  }

 private:
  Recovered& result_;
  const Options& options_;
  tree::ImageLoader loader_{Zxid{}};
  tree::Listener nobody_;
};

}  // namespace

zab::Roll roll_of(const tree::State& state, const Options& options) {
  std::vector<ServerId> voters = tree::ensemble_in(state.tree()).voters();
  if (voters.empty()) {
    return {.voters = options.voters()};
  }
  return {state.tree().find(wire::kEnsemblePath)->attributes().mzxid, std::move(voters)};
}

Recovered recover(const Options& options, const Environment& environment) {
  Recovered result = start_with(tree::State::initial(), options);
  StateReplay replay(result, options);
  const storage::Epochs epochs =
      storage::recover(environment.data_disk, environment.log_disk,
                       {options.id, options.is_standalone()}, replay, environment.logger);
  result.epochs = epochs;

  const std::vector<ServerId>& stored = result.history.rolls().back().voters;
  if (!options.is_standalone() && !options.policy.reconfig && stored != options.voters()) {
    throw storage::StorageError(
        text("{} belongs to an ensemble whose voters are {}, but the server.N lines name {}. "
             "Restore those lines. To change the voters, set reconfigEnabled=true and use reconfig",
             environment.data_disk.location(), listed(stored), listed(options.voters())));
  }
  return result;
}

}  // namespace covey::server
