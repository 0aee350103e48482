// Locks, semaphores and a leader's term.

#include "core/recipes/lock.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "core/base/text.hpp"
#include "core/protocol/path.hpp"

namespace covey::recipes {

Lock::Lock(Jobs& jobs, std::string_view kind, std::string_view path,
           std::vector<std::string> queues, Role role, BytesView name, OnOutcome lost,
           std::int32_t permits)
    : Hold(jobs, kind, path, std::move(lost)),
      claim_(*this, std::move(queues), role, name_or_default(jobs, name), permits) {}

Task<> Lock::run() {
  if (!claim_.has_nodes()) {  // A lock that is entered again has its nodes already.
    co_await await_grant();
  }
  if (stopped()) {
    co_await claim_.withdraw();
    co_return;
  }

  std::vector<std::string> nodes(claim_.parents().size());
  for (std::size_t queue = 0; queue < nodes.size(); ++queue) {
    nodes[queue] = claim_.node(queue);
  }
  StartResult started;
  started.token = static_cast<std::int64_t>(raw(claim_.czxid()));
  grant(std::move(nodes), claim_.session(), std::move(started));
  co_await await_release_or_loss();
  on_ended();

  const bool was_still_ours = co_await claim_.withdraw();
  if (!was_still_ours) {
    mark_lost(kNodeGone);
  }
  co_await await_close();
}

Task<> Lock::await_grant() {
  if (!tries_once()) {
    co_await jobs().local_queues().enter(*this);
  }
  do {  // The session may have ended while acquire() was finishing.
    co_await acquire();
  } while (!stopped() && !is_live(claim_.session()));
  jobs().local_queues().leave(*this);
}

Task<> Lock::acquire() {
  return claim_.await_first_in_line(tries_once());
}

std::string_view Lock::timeout_hint() const {
  const auto is_held = [](const Lock& other) { return other.check().ok(); };
  return jobs().has_earlier(*this, is_held)
             ? ". This client holds it already, and the call is not reentrant"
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
    : Lock(jobs, "semaphore", path, {join(path, "leases")}, Role::lease, name, std::move(lost),
           permits),
      mutex_(*this, join(path, "locks"), Role::mutex, name_or_default(jobs, name)) {}

// A lease is granted if fewer than `permits` leases are older, which is safe without the mutex. But
// Curator counts all leases, so two waiting leases could deadlock it. Only the holder of the mutex
// may therefore wait among the leases.
Task<> Semaphore::acquire() {
  Reply leases = co_await claim().list();
  const bool is_granted = !stopped() && has_permit(leases);
  if (is_granted || stopped()) {
    co_return;
  }
  const std::string awaited = text("one of its {} permits", claim().count());
  if (tries_once()) {
    co_await await_other_process(awaited);
    co_return;
  }
  co_await claim().withdraw();

  co_await mutex_.await_first_in_line(false);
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
  const std::int32_t permits = claim().count();
  const auto earlier = blockers_before(claim().sequence(), leases.names, Role::lease);
  // Only the oldest lease counts, because a later lease may be about to be refused itself.
  const auto oldest = std::ranges::find_if(
      earlier, [](std::string_view lease) { return count_of(lease).has_value(); });
  const std::int32_t theirs =
      oldest == earlier.end() ? permits : count_of(*oldest).value_or(permits);
  if (theirs != permits) {
    fail({Status::bad_arguments,
          text("it is in use with {} permits, and this call gives {}", theirs, permits)});
    return false;
  }
  return std::cmp_less(earlier.size(), permits);
}

Role role_of(LockMode mode) {
  return mode == LockMode::shared ? Role::shared : Role::exclusive;
}

// A lock on any number of paths, which its owner, if it has one, may enter again.
class OwnedLock final : public Lock {
 public:
  // `paths` must be sorted.
  OwnedLock(Jobs& jobs, const std::vector<std::string>& paths, Role role, BytesView name,
            OnOutcome lost)
      : Lock(jobs, paths.size() > 1 ? "set of locks with" : "lock", paths.front(), paths, role,
             name, std::move(lost)) {}
  ~OwnedLock() override {
    if (by_owner_) {
      by_owner_->erase(entry_);
    }
  }

  // Shares the nodes of the owner's hold on these paths, if there is one. Call it before the start.
  Outcome enter_as(OwnerId owner);

 private:
  using ByOwner = std::multimap<OwnerId, OwnedLock*>;

  Outcome enter_within(OwnedLock& outer);

  std::shared_ptr<ByOwner> by_owner_;
  ByOwner::iterator entry_;
};

Outcome OwnedLock::enter_as(OwnerId owner) {
  by_owner_ = jobs().shared_state<ByOwner>("/");
  entry_ = by_owner_->emplace(owner, this);
  // The owner's earlier locks come just before this one.
  for (auto earlier = by_owner_->lower_bound(owner); earlier != entry_; ++earlier) {
    OwnedLock& outer = *earlier->second;
    const auto& paths = claim().parents();
    const bool overlaps = std::ranges::find_first_of(paths, outer.claim().parents()) != paths.end();
    if (overlaps && !outer.closed() && !outer.granted_nodes().empty()) {
      return enter_within(outer);
    }
  }
  return {};
}

Outcome OwnedLock::enter_within(OwnedLock& outer) {
  if (Outcome held = outer.check(); !held.ok()) {
    return held;
  }
  if (!std::ranges::includes(outer.claim().parents(), claim().parents())) {
    return {Status::bad_arguments,
            "its owner holds some of the paths already, and would wait for itself. Lock all the "
            "paths in the outermost call"};
  }
  if (outer.claim().role() == Role::shared && claim().role() != Role::shared) {
    return {Status::bad_arguments,
            "its owner has a shared hold on it, which cannot be upgraded. Release that hold first"};
  }
  claim().share(outer.claim());
  return {};
}

}  // namespace

RecipeId Recipes::lock_all(std::span<const std::string> paths, LockMode mode, BytesView name,
                           OwnerId owner, StartOptions start, OnOutcome lost) {
  const std::set<std::string> distinct(paths.begin(), paths.end());
  std::vector<std::string> sorted(distinct.begin(), distinct.end());
  if (sorted.empty()) {
    sorted.emplace_back();
  }
  Outcome error;
  for (const std::string& path : std::span(sorted).subspan(1)) {  // Job checks the first.
    if (const auto problem = protocol::path_problem(path)) {
      error = {Status::bad_arguments, text("the path {} {}", printable(path), *problem)};
    }
  }
  const auto lock =
      std::make_shared<OwnedLock>(*jobs_, sorted, role_of(mode), name, std::move(lost));
  if (error.ok() && owner != OwnerId{}) {
    error = lock->enter_as(owner);
  }
  return jobs_->launch(lock, std::move(start), error);
}

RecipeId Recipes::lock(std::string_view path, LockMode mode, BytesView name, StartOptions start,
                       OnOutcome lost) {
  return lock_all(std::array{std::string(path)}, mode, name, {}, std::move(start), std::move(lost));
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
