// A member of a group, in the layout of Curator's GroupMember. It is a node that is kept, and a
// view of the parent's children.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "core/recipes/job.hpp"
#include "core/recipes/names.hpp"

namespace covey::recipes {
namespace {

class Group final : public Job {
 public:
  Group(Jobs& jobs, Recipes& recipes, std::string_view path, std::string_view name, BytesView data,
        Duration timeout, ViewListener listener)
      : Job(jobs, "group", path),
        recipes_(recipes),
        node_(join(path, name)),
        data_(data),
        timeout_(timeout),
        listener_(std::move(listener)) {}

 private:
  Task<> run() override;
  // Returns the options for one step of the start, which began at `began`.
  StartOptions step(Instant began);
  Task<> await_step();

  Recipes& recipes_;
  std::string node_;
  Bytes data_;
  Duration timeout_;
  ViewListener listener_;
  std::optional<StartResult> step_result_;
  bool has_left_ = false;
};

// The view opens after the node exists, so it has this member from the start.
Task<> Group::run() {
  const Instant began = client().now();
  const RecipeId member = recipes_.keep(node_, data_, step(began));
  co_await await_step();
  RecipeId view{};
  if (!stopped() && step_result_->ok()) {
    view = recipes_.watch_children(path(), step(began), std::move(listener_));
    co_await await_step();
  }
  if (!stopped()) {
    const bool joined = step_result_->ok();
    succeed({{step_result_->status, step_result_->detail}});
    while (joined && !closed()) {
      co_await await_change_even_if_stopped();
    }
  }

  recipes_.close(view);
  recipes_.close(member, [this, self = shared_from_this()](const Outcome&) {
    has_left_ = true;
    wake();
  });
  while (!has_left_) {
    co_await await_change_even_if_stopped();
  }
}

StartOptions Group::step(Instant began) {
  step_result_.reset();
  const bool is_limited = timeout_ > Duration::zero() && timeout_ != client::kForever;
  const Duration left =
      is_limited ? std::max(timeout_ - (client().now() - began), Duration{1}) : timeout_;
  return {left, [this, self = shared_from_this()](const StartResult& result) {
            step_result_ = result;
            wake();
          }};
}

Task<> Group::await_step() {
  while (!stopped() && !step_result_) {
    co_await await_change();
  }
}

}  // namespace

RecipeId Recipes::join_group(std::string_view path, std::string_view name, BytesView data,
                             StartOptions start, ViewListener listener) {
  // The timeout goes to the steps, which know what they are waiting for.
  return jobs_->launch(
      std::make_shared<Group>(*jobs_, *this, path, name, data, start.timeout, std::move(listener)),
      {.done = std::move(start.done)}, check_name("member name", name));
}

}  // namespace covey::recipes
