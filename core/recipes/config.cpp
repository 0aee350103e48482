// The config recipe: one JSON value in one node, which clients view and write.

#include <string>
#include <utility>

#include "core/base/text.hpp"
#include "core/recipes/json.hpp"
#include "core/recipes/session_pin.hpp"
#include "core/recipes/viewer.hpp"

namespace covey::recipes {
namespace {

class ConfigViewer final : public Viewer {
 public:
  ConfigViewer(Jobs& jobs, std::string_view path, bool required, ViewListener listener)
      : Viewer(jobs, "config", path, std::move(listener)), required_(required) {}

 private:
  Task<Outcome> refresh() override;

  bool required_;
};

Task<Outcome> ConfigViewer::refresh() {
  Reply node = co_await read_and_watch(op::GetData{path()}, path());
  const bool has_value = view() != nullptr && !view()->entries.empty();
  if (node.ok() && node.stat.data_length == 0 && !required_ && !has_value) {
    // The node was created as a parent, and no value has been published.
    node.status = Status::no_node;
  }
  Outcome problem;
  if (node.ok()) {
    problem = validate_json(node.data.value_or(""));
  } else if (node.status != Status::no_node) {
    co_return Outcome(node);
  } else if (required_) {
    problem = {Status::no_node, std::string(meaning_of(Status::no_node))};
  }

  if (!problem.ok() && view() == nullptr) {
    co_return problem;
  }
  if (!problem.ok()) {
    report_unusable(path(), problem);
  } else if (node.ok()) {
    put(path(), std::move(node));
  } else {
    drop(path());
  }
  co_return Outcome();
}

// One write of a config value.
class ConfigWrite final : public Job {
 public:
  ConfigWrite(Jobs& jobs, std::string_view path, BytesView json, std::int64_t expected,
              SessionId session)
      : Job(jobs, "config", path), json_(json), expected_(expected), began_in_(session) {}

 private:
  Task<> run() override;
  Task<Reply> write();

  Bytes json_;
  std::int64_t expected_;
  SessionPin began_in_;
};

Task<> ConfigWrite::run() {
  while (!stopped()) {
    const Reply reply = co_await write();
    if (reply.ok()) {
      // This client's views got the watch event before this reply arrived, so their reads are ahead
      // of the next one. Once it completes, they show the value.
      co_await submit(op::Exists{path()});
      succeed();
      co_return;
    }
    // After an unknown outcome, or in a new session, writing again could undo a later value.
    if (reply.status == Status::outcome_unknown || reply.status == Status::read_only ||
        reply.status == Status::session_expired) {
      fail(reply);
    } else if (reply.status != Status::no_node && reply.status != Status::node_exists &&
               reply.status != Status::bad_version) {
      fail_unless_interrupted(reply);
    } else if (expected_ != kAnyConfig) {
      fail(
          {Status::bad_version, "it has changed since it was read. Read it again, and then retry"});
    }
  }
}

Task<Reply> ConfigWrite::write() {
  const SessionId session = began_in_.pin(client());
  Reply reply;
  if (expected_ != kNoConfig) {
    reply =
        co_await submit(op::SetData{path(), json_, static_cast<std::int32_t>(expected_)}, session);
    if (reply.status != Status::no_node || expected_ != kAnyConfig || stopped()) {
      co_return reply;
    }
  }
  const op::Create request{path(), json_};
  reply = co_await create_with_parents(request, protocol::CreateMode::persistent, session);
  co_return reply;
}

}  // namespace

RecipeId Recipes::watch_config(std::string_view path, bool required, StartOptions start,
                               ViewListener listener) {
  return jobs_->launch(std::make_shared<ConfigViewer>(*jobs_, path, required, std::move(listener)),
                       std::move(start));
}

RecipeId Recipes::set_config(std::string_view path, BytesView json, std::int64_t expected,
                             StartOptions start, SessionId session) {
  const bool is_version = std::in_range<std::int32_t>(expected) || expected == kNoConfig;
  const Outcome argument_error =
      is_version ? validate_json(json)
                 : Outcome{Status::bad_arguments, text("{} is not a version", expected)};
  return jobs_->launch(std::make_shared<ConfigWrite>(*jobs_, path, json, expected, session),
                       std::move(start), argument_error);
}

client::CallId Recipes::read_config(const std::shared_ptr<ConfigUpdate>& update,
                                    client::Completion done) {
  return jobs_->client().submit(
      op::GetData{update->path}, {}, [update, done = std::move(done)](Reply&& node) {
        if (node.ok()) {
          update->expected = node.stat.version;
          static_cast<Outcome&>(node) = validate_json(node.data ? BytesView(*node.data) : "");
        } else if (node.status == Status::no_node) {
          update->expected = kNoConfig;
        }
        done(std::move(node));
      });
}

}  // namespace covey::recipes
