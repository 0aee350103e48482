// Locks, semaphores and a leader's term.

#include "core/recipes/lock.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "core/base/text.hpp"

namespace covey::recipes {
namespace {

// A predecessor whose ACL forbids a watch is polled this often.
constexpr Milliseconds kUnwatchablePoll{100};

}  // namespace

Lock::Lock(Jobs& jobs, std::string_view kind, std::string_view path, Role role, BytesView name,
           OnOutcome lost, std::int32_t permits)
    : Hold(jobs, kind, path, std::move(lost)),
      claim_(*this, role == Role::lease ? join(path, "leases") : std::string(path), role,
             name_or_default(jobs, name), permits) {}

Task<> Lock::run() {
  if (!tries_once()) {
    co_await jobs().local_queues().enter(*this);
  }
  do {  // The session may have ended while acquire() was finishing.
    co_await acquire();
  } while (!stopped() && !is_live(claim_.session()));
  jobs().local_queues().leave(*this);
  if (stopped()) {
    co_await claim_.withdraw();
    co_return;
  }

  StartResult started;
  started.token = static_cast<std::int64_t>(raw(claim_.czxid()));
  grant({claim_.node()}, claim_.session(), std::move(started));
  co_await await_release_or_loss();

  const bool was_still_ours = co_await claim_.withdraw();
  if (!was_still_ours) {
    mark_lost(kNodeGone);
  }
  co_await await_close();
}

Task<> Lock::acquire() {
  return await_first_in_line(claim_);
}

// Each waiter watches only its predecessor, so a release wakes one process. The predecessor may
// have given up without ever holding, so each wake-up lists the whole queue again.
Task<> Lock::await_first_in_line(Claim& claim) {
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

std::string_view Lock::timeout_hint() const {
  const auto is_held = [](const Lock& other) { return other.check().ok(); };
  return jobs().has_earlier(*this, is_held)
             ? ". This client holds it already, and holds are not reentrant"
             : "";
}

namespace {

// Curator's semaphore. A holder has one of the leases, and a mutex lets only one waiter at a time
// create a lease and wait there.
class Semaphore final : public Lock {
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
    : Lock(jobs, "semaphore", path, Role::lease, name, std::move(lost), permits),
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
  return jobs_->launch(std::make_shared<Lock>(*jobs_, "lock", path, role, name, std::move(lost)),
                       std::move(start));
}

RecipeId Recipes::semaphore(std::string_view path, std::int32_t permits, BytesView name,
                            StartOptions start, OnOutcome lost) {
  return jobs_->launch(std::make_shared<Semaphore>(*jobs_, path, permits, name, std::move(lost)),
                       std::move(start), check_positive("permits", permits));
}

RecipeId Recipes::lead(std::string_view path, BytesView name, StartOptions start, OnOutcome lost) {
  return jobs_->launch(
      std::make_shared<Lock>(*jobs_, "leadership of", path, Role::candidate, name, std::move(lost)),
      std::move(start));
}

}  // namespace covey::recipes
