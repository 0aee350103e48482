// The holds: locks, semaphores and a leader's term.

#include <algorithm>
#include <string>
#include <utility>

#include "core/base/text.hpp"
#include "core/recipes/claim.hpp"
#include "core/recipes/job.hpp"

namespace covey::recipes {
namespace {

using client::State;

// A predecessor whose ACL forbids a watch is polled this often.
constexpr Milliseconds kUnwatchablePoll{100};
// Many holds are released within this time, and so never pay for a watch on their own node.
constexpr Milliseconds kWatchOwnNodeDelay{10};

constexpr std::string_view kNodeGone = "its node was deleted, or its session ended";

BytesView name_or_default(const Jobs& jobs, BytesView name) {
  return name.empty() ? jobs.client().options().holder_name : name;
}

bool is_live(State state) {
  return state == State::connected || state == State::suspended;
}

// A lock or a leader's term. It is a place in a queue, and is held once no conflicting node is
// ahead.
class Hold : public Job {
 public:
  Hold(Jobs& jobs, std::string_view kind, std::string_view path, Role role, BytesView name,
       OnOutcome lost, std::int32_t permits = 0);

  [[nodiscard]] Outcome check() const;
  client::CallId submit_fenced(const client::Operation& request, client::CallOptions options,
                               client::Completion done);

 protected:
  // Returns when claim() is held, or the job has stopped.
  virtual Task<> acquire();
  Task<> await_first_in_line(Claim& claim);
  Claim& claim() { return claim_; }

 private:
  Task<> run() final;
  Task<> await_release_or_loss();
  [[nodiscard]] bool owner_session_is_live() const;
  void watch_node();
  void on_event(const client::WatchEvent& event) final;
  void on_session() final;
  [[nodiscard]] Outcome close_outcome() const final { return loss_; }
  [[nodiscard]] std::string_view timeout_hint() const final;
  void mark_lost(std::string_view why);

  Claim claim_;
  OnOutcome on_lost_;
  std::string granted_node_;  // The path is empty until the hold is granted.
  bool watching_node_ = false;
  Outcome loss_;
};

Hold::Hold(Jobs& jobs, std::string_view kind, std::string_view path, Role role, BytesView name,
           OnOutcome lost, std::int32_t permits)
    : Job(jobs, kind, path),
      claim_(*this, role == Role::lease ? join(path, "leases") : std::string(path), role,
             name_or_default(jobs, name), permits),
      on_lost_(std::move(lost)) {}

Task<> Hold::run() {
  if (!tries_once()) {
    co_await jobs().local_queues().enter(*this);
  }
  do {  // The session may have ended while acquire() was finishing.
    co_await acquire();
  } while (!stopped() && !owner_session_is_live());
  jobs().local_queues().leave(*this);
  if (stopped()) {
    co_await claim_.withdraw();
    co_return;
  }

  granted_node_ = claim_.node();
  StartResult started;
  started.token = static_cast<std::int64_t>(raw(claim_.czxid()));
  started.node = granted_node_;
  succeed(std::move(started));
  co_await await_release_or_loss();

  const bool was_still_ours = co_await claim_.withdraw();
  if (!was_still_ours) {
    mark_lost(kNodeGone);
  }
  // The job stays until it is closed, so that check() and close() can report the loss.
  while (!closed()) {
    co_await await_change_even_if_stopped();
  }
}

Task<> Hold::acquire() {
  return await_first_in_line(claim_);
}

// Each waiter watches only its predecessor, so a release wakes one process. The predecessor may
// have given up without ever holding, so each wake-up lists the whole queue again.
Task<> Hold::await_first_in_line(Claim& claim) {
  while (!stopped()) {
    const Reply queue = co_await claim.list();
    if (stopped()) {
      break;
    }
    const auto blockers = blockers_before(claim.sequence(), queue.names, claim.role());
    if (blockers.empty()) {
      break;
    }
    if (!tries_once()) {
      // Unlike exists, a get leaves no watch on a node that has already gone.
      const std::string ahead = join(claim.parent(), blockers.back());
      const Reply predecessor = co_await submit_and_watch(op::GetData{ahead}, claim.session());
      if (predecessor.status == Status::no_auth) {
        wake_after(kUnwatchablePoll);
      } else if (predecessor.status == Status::no_node) {
        continue;
      } else if (!predecessor.ok()) {
        fail_unless_interrupted(predecessor);
        continue;
      }
    }
    std::string awaited = text("{}, which is first in line", printable(blockers.front()));
    co_await await_other_process(std::move(awaited));
  }
}

Task<> Hold::await_release_or_loss() {
  wake_after(kWatchOwnNodeDelay);
  co_await await_change();
  while (!stopped() && loss_.ok()) {
    if (!std::exchange(watching_node_, true)) {
      // The reply is not awaited, so a release need not wait for it.
      watch_node();
    }
    co_await await_change();
  }
}

void Hold::watch_node() {
  const client::CallOptions options{.timeout = client::kForever,
                                    .watcher = watcher(),
                                    .session = claim_.session(),
                                    .may_see_later_writes = true};
  client().submit(
      op::GetData{granted_node_}, options, [this, self = shared_from_this()](Reply&& reply) {
        if (!reply.ok() && !stopped()) {
          mark_lost(reply.status == Status::no_node ? kNodeGone : std::string_view(reply.detail));
          wake();
        }
      });
}

void Hold::on_event(const client::WatchEvent& event) {
  if (event.path != granted_node_ || stopped()) {
    return;
  }
  watching_node_ = false;
  if (event.type == client::EventType::deleted) {
    mark_lost(kNodeGone);
  }
}

bool Hold::owner_session_is_live() const {
  const client::Session& session = client().session();
  return is_live(session.state) && session.id == claim_.session();
}

void Hold::on_session() {
  if (!granted_node_.empty() && !owner_session_is_live()) {
    const client::Session& session = client().session();
    mark_lost(is_live(session.state) ? kNodeGone : std::string_view(session.reason.detail));
  }
}

std::string_view Hold::timeout_hint() const {
  const auto is_held = [](const Hold& other) { return other.check().ok(); };
  return jobs().has_earlier(*this, is_held)
             ? ". This client holds it already, and holds are not reentrant"
             : "";
}

void Hold::mark_lost(std::string_view why) {
  if (!loss_.ok()) {
    return;
  }
  loss_ = {Status::lock_lost, text("{} was lost: {}", description(), why)};
  client().defer([this, self = shared_from_this()] {
    if (!closed() && on_lost_) {
      std::exchange(on_lost_, {})(loss_);
    }
  });
}

Outcome Hold::check() const {
  if (!loss_.ok()) {
    return loss_;
  }
  if (granted_node_.empty() || client().now() >= client().session_deadline()) {
    return {Status::lock_lost, text("{} is not held", description())};
  }
  return {};
}

client::CallId Hold::submit_fenced(const client::Operation& request, client::CallOptions options,
                                   client::Completion done) {
  options.fence = granted_node_;
  options.session = claim_.session();
  return client().submit(request, options, [done = std::move(done)](Reply&& reply) {
    if (reply.status == Status::session_expired) {
      reply.status = Status::lock_lost;
    }
    if (done) {
      done(std::move(reply));
    }
  });
}

// Curator's semaphore. A holder has one of the leases, and a mutex lets only one waiter at a time
// create a lease and wait there.
class Semaphore final : public Hold {
 public:
  Semaphore(Jobs& jobs, std::string_view path, std::int32_t permits, BytesView name,
            OnOutcome lost);

 private:
  Task<> acquire() override;
  // This fails the job if an earlier lease was taken with a different number of permits.
  [[nodiscard]] bool has_permit(const Reply& leases);

  Claim mutex_;
};

Semaphore::Semaphore(Jobs& jobs, std::string_view path, std::int32_t permits, BytesView name,
                     OnOutcome lost)
    : Hold(jobs, "semaphore", path, Role::lease, name, std::move(lost), permits),
      mutex_(*this, join(path, "locks"), Role::semaphore_mutex, name_or_default(jobs, name)) {}

// A lease is granted if fewer than `permits` leases are older, which is safe without the mutex. But
// Curator counts all leases, so two waiting leases could deadlock it. Only the holder of the mutex
// may therefore wait among the leases.
Task<> Semaphore::acquire() {
  Reply leases = co_await claim().list();
  const bool is_granted = !stopped() && has_permit(leases);
  if (is_granted || stopped()) {
    co_return;
  }
  const std::string awaited = text("one of its {} permits", claim().permits());
  if (tries_once()) {
    co_await await_other_process(awaited);
    co_return;
  }
  co_await claim().withdraw();

  co_await await_first_in_line(mutex_);
  while (!stopped()) {
    leases = co_await claim().list(true);
    if (stopped() || has_permit(leases)) {
      break;
    }
    co_await await_other_process(awaited);
  }
  co_await mutex_.withdraw();
}

bool Semaphore::has_permit(const Reply& leases) {
  const std::int32_t permits = claim().permits();
  const auto earlier = blockers_before(claim().sequence(), leases.names, Role::lease);
  // Only the oldest lease counts, because a later lease may be about to be refused itself.
  const auto oldest = std::ranges::find_if(
      earlier, [](std::string_view lease) { return permits_of(lease).has_value(); });
  const std::int32_t theirs =
      oldest == earlier.end() ? permits : permits_of(*oldest).value_or(permits);
  if (theirs != permits) {
    fail({Status::bad_arguments,
          text("it is in use with {} permits, and this call gives {}", theirs, permits)});
    return false;
  }
  return std::cmp_less(earlier.size(), permits);
}

}  // namespace

RecipeId Recipes::lock(std::string_view path, LockMode mode, BytesView name, StartOptions start,
                       OnOutcome lost) {
  const Role role = mode == LockMode::shared ? Role::shared : Role::exclusive;
  return jobs_->launch(std::make_shared<Hold>(*jobs_, "lock", path, role, name, std::move(lost)),
                       std::move(start));
}

RecipeId Recipes::semaphore(std::string_view path, std::int32_t permits, BytesView name,
                            StartOptions start, OnOutcome lost) {
  return jobs_->launch(std::make_shared<Semaphore>(*jobs_, path, permits, name, std::move(lost)),
                       std::move(start), check_positive("permits", permits));
}

RecipeId Recipes::lead(std::string_view path, BytesView name, StartOptions start, OnOutcome lost) {
  return jobs_->launch(
      std::make_shared<Hold>(*jobs_, "leadership of", path, Role::candidate, name, std::move(lost)),
      std::move(start));
}

Outcome Recipes::check(RecipeId hold) const {
  const auto found = jobs_->find<Hold>(hold);
  return found ? found->check() : Outcome{Status::lock_lost, "the hold has been released"};
}

client::CallId Recipes::submit_fenced(RecipeId hold, const client::Operation& request,
                                      client::CallOptions options, client::Completion done) {
  Outcome held = check(hold);
  if (held.ok()) {
    return jobs_->find<Hold>(hold)->submit_fenced(request, options, std::move(done));
  }
  jobs_->report_later(std::move(done), std::move(held));
  return {};
}

}  // namespace covey::recipes
