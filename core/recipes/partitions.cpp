// The partitions that one member owns. PartitionMember says which it should own, and each of those
// is a lock.

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "core/base/text.hpp"
#include "core/recipes/lock.hpp"
#include "core/recipes/partition_member.hpp"

namespace covey::recipes {
namespace {

constexpr std::size_t kLocksPerBatch = 512;
constexpr Milliseconds kRetryAfterFailure{1000};
// A program that keeps a partition this long after it was asked to let go gets a warning.
constexpr Milliseconds kSlowHandover{30'000};

class Partitions;

class PartitionLock final : public Lock {
 public:
  PartitionLock(Jobs& jobs, std::string_view path, BytesView name, std::int32_t partition,
                std::weak_ptr<Partitions> partitions)
      : Lock(jobs, "partition", path, Role::mutex, name,
             [this](const Outcome& loss) { report_loss(loss); }),
        partition_(partition),
        partitions_(std::move(partitions)) {}

  // Gives the hold to the program, which must close it. Returns false if it has it already.
  bool take(OnOutcome lost) {
    if (!taken_) {
      report_loss_ = std::move(lost);
    }
    return !std::exchange(taken_, true);
  }
  [[nodiscard]] bool taken() const { return taken_; }
  [[nodiscard]] std::int32_t partition() const { return partition_; }

 private:
  void on_ended() override;
  void report_loss(const Outcome& loss) const {
    if (report_loss_) {
      report_loss_(loss);
    }
  }

  std::int32_t partition_;
  std::weak_ptr<Partitions> partitions_;
  bool taken_ = false;
  OnOutcome report_loss_;
};

class Partitions final : public Job {
 public:
  Partitions(Jobs& jobs, std::string_view path, std::int32_t count, BytesView name,
             Duration timeout, ViewListener listener)
      : Job(jobs, "partitions", path),
        count_(count),
        name_(name_or_default(jobs, name)),
        join_timeout_(timeout),
        listener_(std::move(listener)) {}

  RecipeId take(std::int32_t partition, std::int64_t token, OnOutcome lost);
  void on_lock_ended(PartitionLock& lock);

 private:
  Task<> run() override;
  void on_session() override;

  void join_members();
  void on_joined(const StartResult& joined);
  void on_member_failed(const Outcome& reason);
  void on_share(Share share);
  std::size_t acquire_some();
  void acquire(std::int32_t partition);
  void on_acquired(PartitionLock& lock, const StartResult& started);
  void give_up(PartitionLock& lock);
  void warn_of_slow_handover();
  void retry_later(const Outcome& failure);
  void set_error(const Outcome& error);
  void publish();

  [[nodiscard]] bool is_current(const PartitionLock& lock) const {
    const auto found = locks_.find(lock.partition());
    return found != locks_.end() && found->second.get() == &lock;
  }
  [[nodiscard]] std::weak_ptr<Partitions> weak_self() {
    return std::static_pointer_cast<Partitions>(shared_from_this());
  }
  // Returns a callback that calls the method, unless this job has stopped.
  auto callback(auto method) {
    return [weak = weak_self(), method](auto&& argument) {
      if (const auto self = weak.lock(); self && !self->stopped()) {
        ((*self).*method)(std::forward<decltype(argument)>(argument));
      }
    };
  }

  std::int32_t count_;
  Bytes name_;
  Duration join_timeout_;

  RecipeId member_{};
  Share share_;
  // These are the locks of the share, granted or not.
  std::map<std::int32_t, std::shared_ptr<PartitionLock>> locks_;
  // The program has been asked to release these holds. The values are the partitions.
  std::map<RecipeId, std::int32_t> to_be_released_;
  Instant warn_at_ = kNever;
  Instant retry_at_{};

  ViewListener listener_;
  View view_;
  std::set<std::string> changed_;
  bool notification_pending_ = false;
};

void PartitionLock::on_ended() {
  if (const auto partitions = partitions_.lock()) {
    partitions->on_lock_ended(*this);
  }
}

Task<> Partitions::run() {
  while (!stopped()) {
    const Instant now = client().now();
    if (now >= retry_at_) {
      if (member_ == RecipeId{}) {
        join_members();
      }
      if (acquire_some() == kLocksPerBatch) {
        // This reply comes after those of the batch, so few requests wait at the server at a time.
        co_await submit(op::Exists{path()});
        continue;
      }
    }
    if (now >= warn_at_) {
      warn_of_slow_handover();
    }
    if (const Instant due = std::min(now < retry_at_ ? retry_at_ : kNever, warn_at_);
        due != kNever) {
      wake_after(due - now);
    }
    co_await await_change();
  }

  on_share({});
  // The member's callback owns this job, so this job must not own the member while it waits.
  if (const auto member = jobs().find<Job>(member_)) {
    member->close([this, self = shared_from_this()](const Outcome&) {
      member_ = {};
      wake();
    });
  } else {
    member_ = {};
  }
  while (member_ != RecipeId{}) {
    co_await await_change_even_if_stopped();
  }
}

void Partitions::join_members() {
  const auto member =
      std::make_shared<PartitionMember>(jobs(), path(), count_, callback(&Partitions::on_share),
                                        callback(&Partitions::on_member_failed));
  member_ = jobs().launch(
      member, {std::exchange(join_timeout_, client::kForever), callback(&Partitions::on_joined)});
}

void Partitions::on_joined(const StartResult& joined) {
  if (joined.ok()) {
    view_.error = {};
    publish();
    succeed();
  } else if (has_waiting_caller()) {
    succeed(joined);
    close({});
  } else {
    on_member_failed(joined);
  }
}

void Partitions::on_member_failed(const Outcome& reason) {
  member_ = {};
  on_share({});
  retry_later(reason);
}

void Partitions::on_share(Share share) {
  share_ = std::move(share);
  for (auto next = locks_.begin(); next != locks_.end();) {
    const auto [partition, lock] = *next++;
    if (!std::ranges::binary_search(share_, partition)) {
      give_up(*lock);
    }
  }
  wake_after(Duration::zero());
}

// Asks for partitions of the share that have no lock yet, and returns for how many.
std::size_t Partitions::acquire_some() {
  std::size_t asked = 0;
  for (auto next = share_.begin(); next != share_.end() && asked < kLocksPerBatch; ++next) {
    if (!locks_.contains(*next)) {
      acquire(*next);
      ++asked;
    }
  }
  return asked;
}

void Partitions::acquire(std::int32_t partition) {
  const auto lock = std::make_shared<PartitionLock>(
      jobs(), join(join(path(), "owners"), std::to_string(partition)), name_, partition,
      weak_self());
  locks_.emplace(partition, lock);
  const auto acquired = [weak = weak_self(),
                         weak_lock = std::weak_ptr(lock)](const StartResult& started) {
    const auto self = weak.lock();
    const auto granted = weak_lock.lock();
    if (self && granted && self->is_current(*granted)) {
      self->on_acquired(*granted, started);
    }
  };
  jobs().launch(lock, {.done = acquired});
}

void Partitions::on_acquired(PartitionLock& lock, const StartResult& started) {
  if (!started.ok()) {
    locks_.erase(lock.partition());
    retry_later(started);
    return;
  }
  ViewEntry entry{lock.path(), name_};
  entry.stat.czxid = entry.stat.mzxid = static_cast<Zxid>(started.token);
  view_.entries[lock.path()] = std::make_shared<const ViewEntry>(std::move(entry));
  changed_.insert(lock.path());
  if (view_.entries.size() == share_.size()) {
    view_.error = {};
  }
  publish();
}

RecipeId Partitions::take(std::int32_t partition, std::int64_t token, OnOutcome lost) {
  const auto lock = locks_.find(partition);
  const auto entry =
      lock == locks_.end() ? view_.entries.end() : view_.entries.find(lock->second->path());
  const bool matches =
      entry != view_.entries.end() && entry->second->stat.czxid == static_cast<Zxid>(token);
  return matches && lock->second->take(std::move(lost)) ? lock->second->id() : RecipeId{};
}

// Takes a partition out of the view. If the program has its hold, the program must close that.
void Partitions::give_up(PartitionLock& lock) {
  locks_.erase(lock.partition());
  if (view_.entries.erase(lock.path()) > 0) {
    changed_.insert(lock.path());
    publish();
  }
  if (lock.taken()) {
    if (to_be_released_.empty()) {
      warn_at_ = client().now() + kSlowHandover;
    }
    to_be_released_.emplace(lock.id(), lock.partition());
  } else if (const auto open = jobs().find<Job>(lock.id())) {
    open->close({});
  }
}

void Partitions::on_lock_ended(PartitionLock& lock) {
  if (is_current(lock)) {
    give_up(lock);
    wake_after(Duration::zero());
  }
  to_be_released_.erase(lock.id());
}

void Partitions::warn_of_slow_handover() {
  warn_at_ = kNever;
  if (!to_be_released_.empty()) {
    client().logger().warning(
        "The {} wait for this program to release {} of its holds, such as that of partition {}. "
        "No other member can start on them until it does",
        description(), to_be_released_.size(), to_be_released_.begin()->second);
    warn_at_ = client().now() + kSlowHandover;
  }
}

void Partitions::retry_later(const Outcome& failure) {
  if (client().now() >= retry_at_) {
    if (view_.error.status != failure.status && failure.status != Status::closed) {
      client().logger().warning("Will retry the {}", failure.detail);
    }
    retry_at_ = client().now() + kRetryAfterFailure;
    set_error(failure);
  }
  wake_after(Duration::zero());
}

void Partitions::on_session() {
  const client::Session& session = client().session();
  if (session.state == client::State::closed) {
    set_error(session.reason);
  }
  const bool stale = !connected();
  if (std::exchange(view_.stale, stale) != stale && !has_waiting_caller()) {
    publish();
  }
}

void Partitions::set_error(const Outcome& error) {
  if (std::exchange(view_.error, error).detail != error.detail && !has_waiting_caller()) {
    publish();
  }
}

void Partitions::publish() {
  if (std::exchange(notification_pending_, true)) {
    return;
  }
  client().defer([this, self = shared_from_this()] {
    notification_pending_ = false;
    view_.changed.assign(changed_.begin(), changed_.end());
    changed_.clear();
    if (listener_ && !closed()) {
      listener_(view_);
    }
  });
}

}  // namespace

RecipeId Recipes::join_partitions(std::string_view path, std::int32_t count, BytesView name,
                                  StartOptions start, ViewListener listener) {
  const Outcome too_many{
      Status::bad_arguments,
      text("the number of partitions must be at most {}, not {}", kMaxPartitions, count)};
  // The timeout goes to the PartitionMember, which knows what it is waiting for.
  return jobs_->launch(
      std::make_shared<Partitions>(*jobs_, path, count, name, start.timeout, std::move(listener)),
      {.done = std::move(start.done)},
      count > kMaxPartitions ? too_many : check_positive("partitions", count));
}

RecipeId Recipes::take_partition(RecipeId member, std::int32_t partition, std::int64_t token,
                                 OnOutcome lost) {
  const auto found = jobs_->find<Partitions>(member);
  return found ? found->take(partition, token, std::move(lost)) : RecipeId{};
}

}  // namespace covey::recipes
