// The service registry: the registration of an instance, and the view of a service.

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <string>
#include <utility>
#include <vector>

#include "core/base/hash.hpp"
#include "core/base/text.hpp"
#include "core/protocol/path.hpp"
#include "core/recipes/json.hpp"
#include "core/recipes/names.hpp"
#include "core/recipes/viewer.hpp"

namespace covey::recipes {
namespace {

using Names = boost::unordered_flat_set<std::string_view, BytesHash>;

constexpr Milliseconds kRegisterRetryPause{1000};

Outcome check_name(std::string_view what, std::string_view name) {
  return !name.empty() && name.find('/') == std::string_view::npos
             ? Outcome{}
             : Outcome{Status::bad_arguments,
                       text("the {} {} must not be empty or hold a /", what, printable(name))};
}

Outcome check_instance(const Instance& instance, BytesView record) {
  if (Outcome name = check_name("service name", instance.name); !name.ok()) {
    return name;
  }
  if (Outcome id = check_name("instance id", instance.id); !id.ok()) {
    return id;
  }
  return validate_json(record).ok()
             ? Outcome{}
             : Outcome{Status::bad_arguments, "an instance's address and metadata must be UTF-8"};
}

// Keeps an instance's ephemeral node in place, creating it again in each new session.
class Registration final : public Job {
 public:
  Registration(Jobs& jobs, std::string_view path, Bytes record)
      : Job(jobs, "registration", path), record_(std::move(record)) {}

 private:
  enum class NodeState : std::uint8_t { missing, ours, other_session, unknown };

  Task<> run() override;
  void on_event(const client::WatchEvent& /*event*/) override { state_ = NodeState::unknown; }
  Task<Outcome> create();
  Task<Outcome> read_owner();
  Task<> remove();

  Bytes record_;
  SessionId session_{};
  NodeState state_ = NodeState::missing;
};

Task<> Registration::run() {
  while (!stopped()) {
    co_await await_connection();
    if (stopped()) {
      break;
    }
    session_ = client().session().id;
    Outcome outcome;
    if (state_ == NodeState::missing) {
      outcome = co_await create();
    }
    if (outcome.ok() && !stopped()) {
      outcome = co_await read_owner();
    }

    if (was_interrupted(outcome) || stopped()) {
      continue;
    }
    if (outcome.status == Status::closed || (!outcome.ok() && has_waiting_caller())) {
      fail(outcome);
    } else if (!outcome.ok()) {
      client().logger().warning("Will retry the {}: {}", description(), outcome.detail);
      wake_after(kRegisterRetryPause);
      co_await await_change();
    } else if (state_ == NodeState::ours) {
      StartResult started;
      started.node = path();
      succeed(std::move(started));
      co_await await_change();
    } else if (state_ == NodeState::other_session) {
      co_await await_other_process("another session's registration with the same id to end");
    }
  }
  co_await remove();
}

Task<Outcome> Registration::create() {
  state_ = NodeState::unknown;
  const op::Create request{path(), record_, protocol::CreateMode::ephemeral};
  const Reply reply =
      co_await create_with_parents(request, protocol::CreateMode::recipe_parent, session_);
  if (reply.status != Status::node_exists) {
    co_return Outcome(reply);
  }
  if (has_waiting_caller() && jobs().has_earlier(*this, [](const Job&) { return true; })) {
    state_ = NodeState::other_session;
    co_return Outcome{Status::node_exists,
                      "this client has registered that id already. Close that registration first"};
  }
  co_return Outcome();
}

// An existing node may belong to an earlier session and be about to go, so its owner is checked.
Task<Outcome> Registration::read_owner() {
  const Reply reply = co_await submit_and_watch(op::GetData{path()}, session_);
  if (reply.ok()) {
    state_ = reply.stat.ephemeral_owner == session_ ? NodeState::ours : NodeState::other_session;
  } else if (reply.status == Status::no_node) {
    state_ = NodeState::missing;
    co_return Outcome();
  }
  co_return Outcome(reply);
}

Task<> Registration::remove() {
  while (state_ == NodeState::ours || state_ == NodeState::unknown) {
    Reply reply;
    if (state_ == NodeState::ours) {
      reply = co_await submit_uncancellable(op::Remove{path()}, session_);
      state_ = reply.ok() ? NodeState::missing : NodeState::unknown;
    } else {
      submit_uncancellable(op::Sync{}, session_);
      reply = co_await submit_uncancellable(op::Exists{path()}, session_);
      if (reply.ok()) {
        state_ =
            reply.stat.ephemeral_owner == session_ ? NodeState::ours : NodeState::other_session;
      }
    }
    if (!reply.ok()) {
      const bool try_again = co_await await_retry(reply.status, session_);
      if (!try_again) {
        break;
      }
    }
  }
}

class ServiceViewer final : public Viewer {
 public:
  ServiceViewer(Jobs& jobs, std::string_view path, ViewListener listener)
      : Viewer(jobs, "service", path, std::move(listener)) {}

 private:
  Task<Outcome> refresh() override;
  void on_event(const client::WatchEvent& event) override;
  void take_instance(const std::string& path, Reply&& node);

  // The names of the instances that have been read, and have not changed since.
  boost::unordered_flat_set<std::string, BytesHash> watched_;
};

Task<Outcome> ServiceViewer::refresh() {
  const Reply listing = co_await read_and_watch(op::GetChildren{path()}, path());
  if (!listing.ok() && listing.status != Status::no_node) {
    co_return Outcome(listing);
  }
  // A service may be large and refresh() runs on every change, so only new names get a path.
  const Names listed(listing.names.begin(), listing.names.end());
  drop_unless(
      [&listed](std::string_view known) { return listed.contains(protocol::name_of(known)); });
  std::vector<std::string> unread;
  for (const std::string& name : listing.names) {
    if (!watched_.contains(name)) {
      unread.push_back(join(path(), name));
    }
  }
  std::ranges::sort(unread);
  PipelinedReads<op::GetData> reads(*this, unread, true);
  for (const std::string& instance : unread) {
    Reply node = co_await reads.next();
    if (!node.ok() && !affects_only_this_node(node)) {
      co_return Outcome(node);
    }
    take_instance(instance, std::move(node));
  }
  co_return Outcome();
}

void ServiceViewer::on_event(const client::WatchEvent& event) {
  if (event.path != path()) {
    watched_.erase(std::string(protocol::name_of(event.path)));
  }
}

void ServiceViewer::take_instance(const std::string& path, Reply&& node) {
  drop(path);
  if (node.status == Status::no_auth) {
    report_unusable(path, node);
  }
  if (!node.ok()) {
    return;
  }
  watched_.emplace(protocol::name_of(path));
  InstanceRecord record = read_instance(node.data.value_or(""));
  if (!record.outcome.ok()) {
    report_unusable(path, record.outcome);
  } else if (record.enabled) {
    put(path, std::move(node), std::move(record.instance));
  }
}

}  // namespace

RecipeId Recipes::register_instance(std::string_view root, const Instance& instance,
                                    StartOptions start) {
  Instance named = instance;
  if (named.id.empty()) {
    named.id = random_uuid(jobs_->client());
  }
  const Bytes record = write_instance(named);
  return jobs_->launch(
      std::make_shared<Registration>(*jobs_, join(join(root, named.name), named.id), record),
      std::move(start), check_instance(named, record));
}

RecipeId Recipes::watch_service(std::string_view root, std::string_view name, StartOptions start,
                                ViewListener listener) {
  return jobs_->launch(
      std::make_shared<ServiceViewer>(*jobs_, join(root, name), std::move(listener)),
      std::move(start), check_name("service name", name));
}

}  // namespace covey::recipes
