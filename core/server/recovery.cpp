#include "core/server/recovery.hpp"

#include <optional>
#include <utility>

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

}  // namespace

StateReplay::StateReplay(const Options& options)
    : options_(options), result_(start_with(tree::State::initial(), options)) {}

void StateReplay::start_from(Zxid snapshot) {
  result_ = start_with(tree::State::initial(), options_);
  loader_ = tree::ImageLoader(snapshot);
}

bool StateReplay::snapshot_part(BytesView part) {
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

void StateReplay::entry(storage::Entry entry) {
  apply_through(entry.committed());
  result_.history.append(std::move(entry));
  result_.history.evict(result_.history.last(), options_.history_bytes);
}

void StateReplay::apply_through(Zxid committed) {
  tree::Listener nobody;
  while (const storage::Entry* entry = result_.history.deliver_next(committed)) {
    result_.bytes.log_since += entry->encoded().size();
    tree::for_each_transaction(entry->payload(), entry->first(),
                               [&](const tree::Transaction& transaction) {
                                 result_.state->apply(transaction, nobody, /*wanted=*/false);
                               });
  }
}

zab::Roll roll_of(const tree::State& state, const Options& options) {
  std::vector<ServerId> voters = tree::ensemble_in(state.tree()).voters();
  if (voters.empty()) {
    return {.voters = options.voters()};
  }
  return {state.tree().find(wire::kEnsemblePath)->attributes().mzxid, std::move(voters)};
}

Recovered recover(const Options& options, const Environment& environment) {
  StateReplay replay(options);
  const storage::Epochs epochs =
      storage::recover(environment.data_disk, environment.log_disk,
                       {options.id, options.is_standalone()}, replay, environment.logger);
  Recovered result = std::move(replay.result());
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
