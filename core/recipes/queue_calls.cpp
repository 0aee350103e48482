// The calls on a job queue that grant nothing: adding a job, and counting them.

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "core/base/limits.hpp"
#include "core/base/text.hpp"
#include "core/recipes/session_pin.hpp"
#include "core/recipes/work_queue.hpp"

namespace covey::recipes {
namespace {

// The write that moves an item has its data, and also several paths and an ACL.
constexpr std::size_t kRoomToMoveItem = 16 * kKiB;

class QueuePut final : public Job {
 public:
  QueuePut(Jobs& jobs, std::string_view path, Item item, Duration delay)
      : Job(jobs, "queue", path), item_(std::move(item)), delay_(delay) {}

 private:
  Task<> run() override {
    began_in_.pin(client());
    co_await await_any_server();
    const std::size_t largest = client().max_request_bytes();
    if (const std::size_t limit = largest - std::min(kRoomToMoveItem, largest / 2);
        item_.data.size() > limit) {
      fail({Status::too_large,
            text("the job has {} bytes, and the limit is {}", item_.data.size(), limit)});
    } else if (!stopped()) {
      queue_.create_once();
    }
    while (!stopped()) {
      const Reply reply = co_await queue_.add({&item_, 1}, delay_, {}, began_in_.pin(client()));
      if (reply.ok()) {
        succeed();
        co_return;
      }
      if (reply.status == Status::no_node) {
        co_await queue_.create();
      } else {
        fail_unless_repeatable(reply);
      }
    }
  }

  WorkQueue queue_{*this};
  Item item_;
  Duration delay_;
  SessionPin began_in_;
};

class QueueSize final : public Job {
 public:
  QueueSize(Jobs& jobs, std::string_view path) : Job(jobs, "queue", path) {}

 private:
  Task<> run() override {
    const std::array<op::Read, 2> directories{op::GetData{queue_.ready_path()},
                                              op::GetData{queue_.delayed_path()}};
    while (!stopped()) {
      const Reply reply = co_await read_latest(op::MultiRead{directories});
      fail_unless_interrupted(reply);
      std::int64_t items = 0;
      for (const Reply& directory : reply.results) {
        items += directory.stat.num_children;
        if (directory.status != Status::no_node) {
          fail_unless_interrupted(directory);
        }
      }
      if (reply.ok() && !stopped()) {
        succeed_with_count(items);
        co_return;
      }
    }
  }

  WorkQueue queue_{*this};
};

Outcome check_item(const Item& item, Duration delay) {
  if (item.priority < -kMaxItemPriority || item.priority > kMaxItemPriority) {
    return {Status::bad_arguments, text("a job's priority must be from {} to {}, not {}",
                                        -kMaxItemPriority, kMaxItemPriority, item.priority)};
  }
  return check_item_delay(delay);
}

}  // namespace

RecipeId Recipes::put_job(std::string_view path, BytesView data, std::int32_t priority,
                          Duration delay, StartOptions start) {
  Item item{.priority = priority, .data = Bytes(data)};
  const Outcome problem = check_item(item, delay);
  return jobs_->launch(std::make_shared<QueuePut>(*jobs_, path, std::move(item), delay),
                       std::move(start), problem);
}

RecipeId Recipes::queue_size(std::string_view path, StartOptions start) {
  return jobs_->launch(std::make_shared<QueueSize>(*jobs_, path), std::move(start));
}

}  // namespace covey::recipes
