// The everyday calls on one node: its view, and ensure_path.

#include <memory>
#include <utility>

#include "core/recipes/viewer.hpp"

namespace covey::recipes {
namespace {

class NodeViewer final : public Viewer {
 public:
  NodeViewer(Jobs& jobs, std::string_view path, ViewListener listener)
      : Viewer(jobs, "node", path, std::move(listener)) {}

 private:
  Task<Outcome> refresh() override;
};

Task<Outcome> NodeViewer::refresh() {
  Reply node = co_await read_and_watch(op::GetData{path()}, path());
  if (node.ok()) {
    put(path(), std::move(node));
  } else if (node.status == Status::no_node) {
    drop(path());
  } else {
    co_return Outcome(node);
  }
  co_return Outcome();
}

class EnsurePath final : public Job {
 public:
  EnsurePath(Jobs& jobs, std::string_view path) : Job(jobs, "ensure_path", path) {}

 private:
  Task<> run() override;
};

// The path usually exists, and a read finds that out without a write or the right to create.
Task<> EnsurePath::run() {
  while (!stopped()) {
    Reply reply = co_await submit(op::Exists{path()});
    if (reply.status == Status::no_node || reply.status == Status::no_auth) {
      const op::Create request{path()};
      reply = co_await create_with_parents(request, protocol::CreateMode::persistent, {});
    }
    if (reply.ok() || reply.status == Status::node_exists) {
      succeed();
      co_return;
    }
    if (reply.status == Status::read_only || !was_interrupted(reply) || stopped()) {
      fail(reply);
    }
  }
}

}  // namespace

RecipeId Recipes::watch_node(std::string_view path, StartOptions start, ViewListener listener) {
  return jobs_->launch(std::make_shared<NodeViewer>(*jobs_, path, std::move(listener)),
                       std::move(start));
}

RecipeId Recipes::ensure_path(std::string_view path, StartOptions start) {
  return jobs_->launch(std::make_shared<EnsurePath>(*jobs_, path), std::move(start));
}

}  // namespace covey::recipes
