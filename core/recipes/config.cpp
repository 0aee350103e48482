// The config recipe: one value in one node, which clients view and write. put() is the same write,
// without a config's checks.

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "core/base/text.hpp"
#include "core/recipes/hold.hpp"
#include "core/recipes/json.hpp"
#include "core/recipes/session_pin.hpp"
#include "core/recipes/viewer.hpp"

namespace covey::recipes {
namespace {

// A view that has a fallback waits this long for the servers. That outlasts an election.
constexpr Milliseconds kFallbackDelay{2000};

constexpr int kBackoffFactor = 3;
constexpr Milliseconds kMinBackoff{1};
constexpr Milliseconds kMaxBackoff{2000};

Outcome validate(BytesView data, ConfigFormat format) {
  return format == ConfigFormat::json ? validate_json(data) : Outcome{};
}

// Returns whether the node was only created as a parent. Empty bytes are a value once they are set.
bool is_placeholder(const Reply& node) {
  return node.ok() && node.stat.data_length == 0 && node.stat.version == 0;
}

class ConfigViewer final : public Viewer {
 public:
  ConfigViewer(Jobs& jobs, std::string_view path, ConfigWatchOptions options, ViewListener listener)
      : Viewer(jobs, "config", path, std::move(listener)), options_(std::move(options)) {}

  [[nodiscard]] bool has_usable_fallback() const;
  void fall_back();

 private:
  Task<Outcome> refresh() override;
  Outcome take_value(Reply&& node);

  ConfigWatchOptions options_;  // The fallback is reset once a quorum has given the value.
};

bool ConfigViewer::has_usable_fallback() const {
  if (!options_.fallback) {
    return false;
  }
  const ViewEntry* entry = options_.fallback->get();
  return entry != nullptr ? validate(entry->data.value_or(""), options_.format).ok()
                          : !options_.required;
}

void ConfigViewer::fall_back() {
  if (options_.fallback) {
    open_stale(*options_.fallback);
  }
}

// The fallback may be newer than this server's value, so the first read follows a sync.
Task<Outcome> ConfigViewer::refresh() {
  Reply synced;
  if (has_usable_fallback()) {
    synced = co_await submit(op::Sync{});
    if (!synced.ok() && synced.status != Status::read_only) {
      co_return Outcome(synced);
    }
  }
  Reply node = co_await read_and_watch(op::GetData{path()}, path());
  if (!node.ok() && node.status != Status::no_node) {
    co_return Outcome(node);
  }
  if (synced.ok()) {
    options_.fallback.reset();
  } else if (const auto entry = options_.fallback.value_or(nullptr);
             entry && entry->stat.mzxid > node.stat.mzxid) {
    put(entry);
    co_return Outcome();
  }
  co_return take_value(std::move(node));
}

Outcome ConfigViewer::take_value(Reply&& node) {
  const bool has_value = view() != nullptr && !view()->entries.empty();
  const bool is_unset = options_.format == ConfigFormat::json
                            ? node.stat.data_length == 0 && !options_.required && !has_value
                            : is_placeholder(node);
  const bool is_missing = !node.ok() || is_unset;
  Outcome problem;
  if (!is_missing) {
    problem = validate(node.data.value_or(""), options_.format);
  } else if (options_.required) {
    problem = node.ok() ? Outcome{Status::no_node, "its node is empty, and has never been set"}
                        : outcome_of(Status::no_node);
  }

  if (!problem.ok() && view() == nullptr) {
    return problem;
  }
  if (!problem.ok()) {
    report_unusable(path(), problem);
  } else if (is_missing) {
    drop(path());
  } else {
    put(path(), std::move(node));
  }
  return {};
}

// One write that sets a node's data, or creates the node.
class NodeWrite final : public Job {
 public:
  enum class Kind : std::uint8_t { config, put };

  NodeWrite(Jobs& jobs, Kind kind, std::string_view path, DataView data, std::int64_t expected,
            const ConfigWriteOptions& options)
      : Job(jobs, kind == Kind::config ? "config" : "put", path),
        is_config_(kind == Kind::config),
        data_(data),
        expected_(expected),
        format_(options.format),
        fence_(options.fence),
        began_in_(options.session) {}

 private:
  Task<> run() override;
  Task<Reply> write();
  Task<bool> is_still_unset();

  bool is_config_;
  std::optional<Bytes> data_;
  std::int64_t expected_;
  ConfigFormat format_;
  RecipeId fence_;
  SessionPin began_in_;
};

Task<> NodeWrite::run() {
  while (!stopped()) {
    Reply reply = co_await write();
    if (reply.ok()) {
      if (is_config_) {
        // This client's views got the watch event before this reply arrived, so their reads are
        // ahead of the next one. Once it completes, they show the value.
        fence_writes({});
        co_await submit(op::Exists{path()});
      }
      StartResult written;
      written.stat = reply.stat;
      succeed(std::move(written));
      co_return;
    }
    if (reply.status == Status::session_expired && fence_ != RecipeId{}) {
      reply.status = Status::lock_lost;
    }
    // After an unknown outcome, or in a new session, writing again could undo a later value.
    if (reply.status == Status::outcome_unknown || reply.status == Status::read_only ||
        reply.status == Status::session_expired || reply.status == Status::history_lost) {
      fail(reply);
    } else if (reply.status != Status::no_node && reply.status != Status::node_exists &&
               reply.status != Status::bad_version) {
      fail_unless_interrupted(reply);
    } else if (expected_ != kAnyConfig) {
      const bool may_go_on = co_await is_still_unset();
      if (!may_go_on) {
        fail({Status::bad_version,
              "it has changed since it was read. Read it again, and then retry"});
      }
    }
  }
}

// A view shows an empty node as missing. So a write that expects no value may fill such a node.
Task<bool> NodeWrite::is_still_unset() {
  if (expected_ != kNoConfig) {
    co_return false;
  }
  fence_writes({});
  const Reply node = co_await submit(op::Exists{path()});
  const bool is_unset = node.ok() && node.stat.data_length == 0 &&
                        (format_ == ConfigFormat::json || is_placeholder(node));
  if (is_unset) {
    expected_ = node.stat.version;
  }
  co_return is_unset;
}

Task<Reply> NodeWrite::write() {
  Reply reply;
  if (fence_ != RecipeId{}) {
    const auto hold = jobs().find<Hold>(fence_);
    reply = {hold ? hold->check() : Outcome{Status::lock_lost, "the hold has been released"}};
    if (!reply.ok()) {
      co_return reply;
    }
    fence_writes(hold->granted_nodes());
  }
  const SessionId session = began_in_.pin(client());
  const DataView data = data_ ? DataView{*data_} : std::nullopt;
  if (expected_ != kNoConfig) {
    const op::SetData request{path(), data, static_cast<std::int32_t>(expected_)};
    reply = co_await submit(request, session);
    if (reply.status != Status::no_node || expected_ != kAnyConfig || stopped()) {
      co_return reply;
    }
  }
  const op::Create create{path(), data};
  reply = co_await create_with_parents(create, protocol::CreateMode::persistent, session);
  if (is_config_ && is_placeholder(reply)) {
    const op::SetData again{path(), data, 0};
    Reply set = co_await submit(again, session);
    if (set.ok()) {
      co_return set;
    }
  }
  co_return reply;
}

// The read of one attempt at an update.
class ConfigRead final : public Job {
 public:
  ConfigRead(Jobs& jobs, std::shared_ptr<ConfigUpdate> update, Duration pause)
      : Job(jobs, "config", update->path),
        update_(std::move(update)),
        due_(client().now() + pause) {}

 private:
  Task<> run() override;

  std::shared_ptr<ConfigUpdate> update_;
  Instant due_;
};

Task<> ConfigRead::run() {
  while (!stopped() && client().now() < due_) {
    wake_after(due_ - client().now());
    co_await await_change();
  }
  if (stopped()) {
    co_return;
  }
  update_->read_at = client().now();
  Reply node = co_await submit(op::GetData{path()});
  if (stopped()) {
    co_return;
  }
  StartResult read{node};
  if (node.ok()) {
    update_->expected = node.stat.version;
    const ConfigFormat format = update_->options.format;
    read = {format == ConfigFormat::bytes && is_placeholder(node)
                ? outcome_of(Status::no_node)
                : validate(node.data.value_or(""), format)};
    read.data = std::move(node.data);
    read.stat = node.stat;
  } else if (node.status == Status::no_node) {
    update_->expected = kNoConfig;
  }
  succeed(std::move(read));
}

}  // namespace

RecipeId Recipes::watch_config(std::string_view path, ConfigWatchOptions options,
                               StartOptions start, ViewListener listener) {
  const auto viewer =
      std::make_shared<ConfigViewer>(*jobs_, path, std::move(options), std::move(listener));
  if (viewer->has_usable_fallback()) {
    // This timer is set first, so it runs before a timeout that is due at the same time.
    client::Client& client = jobs_->client();
    const Duration timeout =
        start.timeout > Duration::zero() ? start.timeout : client.options().call_timeout;
    client.set_timer(client.now() + std::min<Duration>(timeout, kFallbackDelay),
                     [viewer] { viewer->fall_back(); });
  }
  return jobs_->launch(viewer, std::move(start));
}

RecipeId Recipes::set_config(std::string_view path, BytesView data, std::int64_t expected,
                             StartOptions start, const ConfigWriteOptions& options) {
  const bool is_version = std::in_range<std::int32_t>(expected) || expected == kNoConfig;
  const Outcome argument_error =
      is_version ? validate(data, options.format)
                 : Outcome{Status::bad_arguments, text("{} is not a version", expected)};
  return jobs_->launch(
      std::make_shared<NodeWrite>(*jobs_, NodeWrite::Kind::config, path, data, expected, options),
      std::move(start), argument_error);
}

RecipeId Recipes::read_config(const std::shared_ptr<ConfigUpdate>& update, OnStarted done) {
  client::Client& client = jobs_->client();
  const auto limit = static_cast<std::uint64_t>(update->backoff.count());
  const Duration pause{limit > 0 ? static_cast<Duration::rep>(client.random() % limit) : 0};
  const Duration timeout = client.options().call_timeout;
  return jobs_->launch(std::make_shared<ConfigRead>(*jobs_, update, pause),
                       {timeout == client::kForever ? timeout : timeout + pause, std::move(done)});
}

// The backoff starts from the length of an attempt, so it suits any network and any computation.
RecipeId Recipes::write_config(const std::shared_ptr<ConfigUpdate>& update, BytesView data,
                               OnStarted done) {
  const auto finish = [&client = jobs_->client(), update,
                       done = std::move(done)](const StartResult& result) {
    const Duration attempt = client.now() - update->read_at;
    const auto longest = std::max<Duration>({update->backoff, attempt, kMinBackoff});
    update->backoff = result.status == Status::bad_version
                          ? std::min<Duration>(longest * kBackoffFactor, kMaxBackoff)
                          : Duration::zero();
    if (done) {
      done(result);
    }
  };
  return set_config(update->path, data, update->expected, {Duration::zero(), finish},
                    update->options);
}

RecipeId Recipes::put(std::string_view path, DataView data, RecipeId fence, StartOptions start) {
  return jobs_->launch(std::make_shared<NodeWrite>(*jobs_, NodeWrite::Kind::put, path, data,
                                                   kAnyConfig, ConfigWriteOptions{.fence = fence}),
                       std::move(start));
}

}  // namespace covey::recipes
