#include "core/server/recovery.hpp"

#include <optional>
#include <utility>

#include "core/storage/recovery.hpp"
#include "core/tree/image.hpp"

namespace covey::server {
namespace {

class StateReplay final : public storage::Replay {
 public:
  StateReplay(Recovered& result, std::size_t history_bytes)
      : result_(result), history_bytes_(history_bytes) {}

  void start_from(Zxid snapshot) override {
    result_ = {.state = tree::State::initial(), .history = zab::History(snapshot)};
    loader_ = tree::ImageLoader(snapshot);
  }

  bool snapshot_part(BytesView part) override {
    result_.bytes.snapshot += part.size();
    loader_.add(part);
    if (part.empty()) {
      result_.state = std::move(loader_).finish();
    }
    return result_.state != nullptr;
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
    history.evict(history.last(), history_bytes_);
  }

 private:
  Recovered& result_;
  std::size_t history_bytes_;
  tree::ImageLoader loader_{Zxid{}};
  tree::Listener nobody_;
};

}  // namespace

Recovered recover(const Options& options, const Environment& environment) {
  Recovered result{.history = zab::History()};
  StateReplay replay(result, options.history_bytes);
  const storage::Epochs epochs =
      storage::recover(environment.data_disk, environment.log_disk, {options.id, options.voters},
                       replay, environment.logger);
  result.epochs = epochs;
  return result;
}

}  // namespace covey::server
