// The list of a lock's or an election's contenders.

#include <algorithm>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "core/recipes/names.hpp"
#include "core/recipes/viewer.hpp"

namespace covey::recipes {
namespace {

// Covey's and Curator's semaphores have a child called "leases". kazoo's has its leases, whose
// names are 32 hexadecimal digits.
bool is_part_of_semaphore(std::string_view name) {
  return name == "leases" || (name.size() == 32 &&
                              name.find_first_not_of("0123456789abcdef") == std::string_view::npos);
}

class ContenderList final : public Job {
 public:
  ContenderList(Jobs& jobs, std::string_view path, std::shared_ptr<std::vector<Reply>> contenders)
      : Job(jobs, "contenders of", path), contenders_(std::move(contenders)) {}

 private:
  Task<> run() override;
  Task<Outcome> read();

  std::shared_ptr<std::vector<Reply>> contenders_;
};

Task<> ContenderList::run() {
  const Outcome outcome = co_await read();
  if (!outcome.ok()) {
    fail(outcome);
  } else if (!stopped()) {
    succeed();
  }
}

Task<Outcome> ContenderList::read() {
  const Reply queue = co_await submit(op::GetChildren{path()});
  if (!queue.ok()) {
    co_return queue.status == Status::no_node ? Outcome() : Outcome(queue);
  }
  std::vector<std::string> nodes;
  for (const std::string_view name :
       blockers_before(std::numeric_limits<std::int64_t>::max(), queue.names, Role::exclusive)) {
    nodes.push_back(join(path(), name));
  }
  if (nodes.empty() && std::ranges::any_of(queue.names, is_part_of_semaphore)) {
    co_return Outcome{Status::bad_arguments,
                      "this is a semaphore, and only locks and elections list their contenders"};
  }

  std::vector<Reply> found;
  bool all_shared = true;
  PipelinedReads<op::GetData> reads(*this, nodes, false);
  for (const std::string& node : nodes) {
    Reply contender = co_await reads.next();
    if (!contender.ok() && contender.status != Status::no_node) {
      co_return Outcome(contender);
    }
    // The nodes of one Covey contender were created by one transaction.
    if (contender.ok() && (found.empty() || found.back().stat.czxid != contender.stat.czxid)) {
      const bool shared = !conflicts(node, Role::shared);
      all_shared = all_shared && shared;
      contender.path = node;
      contender.count =
          (found.empty() || all_shared ? kContenderHolds : 0U) | (shared ? kContenderShared : 0U);
      found.push_back(std::move(contender));
    }
  }
  *contenders_ = std::move(found);
  co_return Outcome();
}

}  // namespace

RecipeId Recipes::list_contenders(std::string_view path, Duration timeout,
                                  client::Completion done) {
  const auto contenders = std::make_shared<std::vector<Reply>>();
  const auto listed = [contenders, done = std::move(done)](const Outcome& outcome) {
    Reply reply{outcome};
    reply.results = std::move(*contenders);
    if (done) {
      done(std::move(reply));
    }
  };
  return jobs_->launch(std::make_shared<ContenderList>(*jobs_, path, contenders),
                       {timeout, listed});
}

}  // namespace covey::recipes
