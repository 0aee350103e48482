// The recipes that read the history: the feed, a branch as it was, and a node's earlier values.

#include <algorithm>
#include <deque>
#include <memory>
#include <ranges>
#include <utility>

#include "core/recipes/branch.hpp"

namespace covey::recipes {
namespace {

using protocol::ChangeType;
using protocol::kNoZxid;

// A feed with no change for this long reports how far it has come.
constexpr Milliseconds kProgressInterval{3000};

// A job that gives its caller one client::History.
class HistoryJob : public Job {
 public:
  HistoryJob(Jobs& jobs, std::string_view kind, std::string_view path,
             HistoryReader::Options options)
      : Job(jobs, kind, path), reader_(*this, options) {}

  RecipeId launch(Duration timeout, client::Completion done, const Outcome& argument_error = {}) {
    const auto finish = [history = history_, done = std::move(done)](const Outcome& outcome) {
      Reply reply{outcome};
      reply.history = outcome.ok() ? history : nullptr;
      done(std::move(reply));
    };
    return jobs().launch(shared_from_this(), {timeout, finish}, argument_error);
  }

 protected:
  // Fills the batches. It is called again if it is interrupted.
  virtual Task<Outcome> read(HistoryReader& reader, std::vector<Batch>& batches) = 0;

 private:
  Task<> run() final {
    while (!stopped()) {
      history_->batches.clear();
      const Outcome outcome = co_await read(reader_, history_->batches);
      if (outcome.ok() && !stopped()) {
        history_->summary = reader_.summary();
        succeed();
        break;
      }
      fail_unless_interrupted(outcome);
    }
  }
  void on_event(const client::WatchEvent& /*event*/) final { reader_.stop_watching(true); }
  void on_session() final { reader_.stop_watching(false); }

  HistoryReader reader_;
  std::shared_ptr<client::History> history_ = std::make_shared<client::History>();
};

class CurrentBranch final : public HistoryJob {
 public:
  CurrentBranch(Jobs& jobs, std::string_view path) : HistoryJob(jobs, "feed", path, {}) {}

 private:
  Task<Outcome> read(HistoryReader& reader, std::vector<Batch>& batches) override {
    Branch branch(*this, reader);
    Outcome outcome = co_await branch.read_current();
    batches.push_back(branch.take_state());
    co_return outcome;
  }
};

class FeedRead final : public HistoryJob {
 public:
  FeedRead(Jobs& jobs, std::string_view path, const FeedOptions& options)
      : HistoryJob(jobs, "feed", path, {.with_callers = options.with_callers}),
        since_(options.since),
        deadline_(client::after(client().now(), options.wait)) {}

 private:
  Task<Outcome> read(HistoryReader& reader, std::vector<Batch>& batches) override;

  std::optional<Zxid> since_;
  Instant deadline_;
};

Task<Outcome> FeedRead::read(HistoryReader& reader, std::vector<Batch>& batches) {
  Outcome outcome;
  if (since_) {
    reader.resume(*since_);
  } else {
    outcome = co_await reader.seek_to_start();
  }
  const Zxid since = reader.position();
  const Duration interval =
      std::min<Duration>(kProgressInterval, client().options().call_timeout / 2);
  Instant next_report = client().now() + interval;
  while (outcome.ok() && !stopped()) {
    if (reader.is_watching()) {
      wake_after(std::min(deadline_, next_report) - client().now());
      co_await await_change();
    } else {
      outcome = co_await reader.read(batches, /*watch=*/client().now() < deadline_);
    }
    if (!batches.empty()) {
      co_return Outcome();  // The caller's next read meets any failure again.
    }
    const Instant now = client().now();
    const bool reports =
        now >= next_report && reader.position() > since && !reader.is_inside_transaction();
    if (reports || (now >= deadline_ && reader.is_complete())) {
      batches.push_back({reader.position()});
      break;
    }
    next_report = now >= next_report ? now + interval : next_report;
  }
  co_return outcome;
}

class PastBranch final : public HistoryJob {
 public:
  PastBranch(Jobs& jobs, std::string_view path, PointInHistory point)
      : HistoryJob(jobs, "branch", path, {.with_acls = true}), point_(point) {}

 private:
  Task<Outcome> read(HistoryReader& reader, std::vector<Batch>& batches) override;
  Task<Outcome> find_zxid(HistoryReader& reader);

  PointInHistory point_;
};

Task<Outcome> PastBranch::read(HistoryReader& reader, std::vector<Batch>& batches) {
  Outcome outcome;
  if (!std::holds_alternative<Zxid>(point_) || std::get<Zxid>(point_) == kNoZxid) {
    outcome = co_await find_zxid(reader);
  }
  if (outcome.ok()) {
    Branch branch(*this, reader);
    outcome = co_await branch.read_as_of(std::get<Zxid>(point_));
    batches.push_back(branch.take_state());
  }
  co_return outcome;
}

// Replaces the point by the last zxid up to it.
Task<Outcome> PastBranch::find_zxid(HistoryReader& reader) {
  const Reply synced = co_await submit(op::Sync{});
  Outcome outcome = synced;
  const WallTime* time = std::get_if<WallTime>(&point_);
  if (outcome.ok() && time != nullptr) {
    outcome = co_await reader.seek_to_start();
  }
  const Zxid start = time != nullptr ? reader.position() : kNoZxid;
  reader.seek(start, kNoZxid, time != nullptr ? *time : protocol::kEndOfTime);
  while (outcome.ok() && !reader.is_complete()) {
    std::vector<Batch> skipped;
    outcome = co_await reader.read(skipped);
  }
  if (outcome.ok() && start != Zxid{} && reader.position() == start) {
    outcome = {Status::history_trimmed, describe_start(reader.summary())};
  }
  if (outcome.ok()) {
    point_ = reader.position();
  }
  co_return outcome;
}

class Revisions final : public HistoryJob {
 public:
  Revisions(Jobs& jobs, std::string_view path, Zxid through, std::int32_t limit)
      : HistoryJob(jobs, "history of", path, {}), through_(through), limit_(limit) {}

 private:
  Task<Outcome> read(HistoryReader& reader, std::vector<Batch>& batches) override;
  void add(const Batch& batch);

  Zxid through_;
  std::int32_t limit_;
  std::deque<Batch> revisions_;
};

Task<Outcome> Revisions::read(HistoryReader& reader, std::vector<Batch>& batches) {
  revisions_.clear();
  const Reply synced = co_await submit(op::Sync{});
  Branch oldest(*this, reader);
  Outcome outcome = co_await oldest.read_oldest();
  if (outcome.ok()) {
    add(oldest.take_state());
  } else if (outcome.status == Status::history_trimmed) {  // There is no snapshot yet.
    outcome = co_await reader.seek_to_start();
  }
  while (outcome.ok() && !reader.is_complete() && reader.position() < through_) {
    std::vector<Batch> page;
    outcome = co_await reader.read(page);
    std::ranges::for_each(page, std::bind_front(&Revisions::add, this));
  }
  batches.assign(std::move_iterator(revisions_.begin()), std::move_iterator(revisions_.end()));
  co_return synced.ok() ? outcome : Outcome(synced);
}

// Only a transaction's last value was ever visible.
void Revisions::add(const Batch& batch) {
  const auto newest_first = batch.changes | std::views::reverse;
  const auto last = std::ranges::find_if(newest_first, [this](const Change& change) {
    return change.path == path() && change.type != ChangeType::acl_changed;
  });
  if (last == newest_first.end() || last->type == ChangeType::deleted ||
      last->stat.mzxid > through_) {
    return;
  }
  revisions_.push_back(
      {last->stat.mzxid, last->stat.mtime, batch.cause, batch.session, {}, {*last}});
  if (std::ssize(revisions_) > limit_) {
    revisions_.pop_front();
  }
}

}  // namespace

RecipeId Recipes::read_branch(std::string_view path, Duration timeout, client::Completion done) {
  return std::make_shared<CurrentBranch>(*jobs_, path)->launch(timeout, std::move(done));
}

RecipeId Recipes::read_feed(std::string_view path, const FeedOptions& options,
                            client::Completion done) {
  const Duration for_servers = jobs_->client().options().call_timeout;
  const Duration timeout =
      options.wait < client::kForever - for_servers ? options.wait + for_servers : client::kForever;
  return std::make_shared<FeedRead>(*jobs_, path, options)
      ->launch(timeout, std::move(done),
               options.since == kNoZxid ? Outcome{Status::bad_arguments, "-1 is not a zxid"}
                                        : Outcome{});
}

RecipeId Recipes::read_branch_at(std::string_view path, PointInHistory point, Duration timeout,
                                 client::Completion done) {
  return std::make_shared<PastBranch>(*jobs_, path, point)->launch(timeout, std::move(done));
}

RecipeId Recipes::read_revisions(std::string_view path, Zxid through, std::int32_t limit,
                                 Duration timeout, client::Completion done) {
  return std::make_shared<Revisions>(*jobs_, path, through, limit)
      ->launch(timeout, std::move(done), check_positive("values", limit));
}

}  // namespace covey::recipes
