#include "core/recipes/local_queues.hpp"

#include <cstddef>

#include "core/recipes/job.hpp"

namespace covey::recipes {
namespace {

constexpr std::size_t kMaxAdmitted = 64;

}  // namespace

Task<> LocalQueues::enter(Job& job) {
  Queue& queue = queues_[job.path()];
  if (queue.admitted.size() < kMaxAdmitted) {
    queue.admitted.insert(&job);
    co_return;
  }
  const auto place = queue.waiting.insert(queue.waiting.end(), &job);
  while (!job.stopped() && !queue.admitted.contains(&job)) {
    co_await job.await_other_process("this client's earlier contenders");
  }
  if (!queue.admitted.contains(&job)) {
    queue.waiting.erase(place);
  }
}

void LocalQueues::leave(Job& job) {
  const auto found = queues_.find(job.path());
  if (found == queues_.end() || found->second.admitted.erase(&job) == 0) {
    return;
  }
  Queue& queue = found->second;
  if (!queue.waiting.empty()) {
    Job* next = queue.waiting.front();
    queue.waiting.pop_front();
    queue.admitted.insert(next);
    next->wake_after(Duration::zero());
  } else if (queue.admitted.empty()) {
    queues_.erase(found);
  }
}

}  // namespace covey::recipes
