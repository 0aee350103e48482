#include "core/recipes/publishers.hpp"

#include <utility>

namespace covey::recipes {
namespace {

constexpr Milliseconds kRetryPause{1000};

// Parents are only tried once a create has missed them: failed writes cost as much as others.
Task<Reply> create_with_parents(Job& job, op::Create create, wire::CreateMode parent_mode,
                                SessionId session) {
  Reply reply = co_await job.ask(create, session);
  while (reply.status == Status::no_node && !job.stopped()) {
    const Job::Answer making_parents = job.create_parents(create.path, parent_mode);
    reply = co_await job.ask(create, session);
    if (reply.status == Status::no_node) {
      Reply parents = co_await making_parents;
      if (!parents.ok() && !was_interrupted(parents)) {
        co_return parents;
      }
    }
  }
  co_return reply;
}

}  // namespace

Task<> Registration::run() {
  while (!stopped()) {
    co_await await_connection();
    if (stopped()) {
      break;
    }
    session_ = client().session().id;
    Outcome outcome;
    if (node_ == Node::missing) {
      outcome = co_await create();
    }
    if (outcome.ok() && !stopped()) {
      outcome = co_await inspect();
    }

    if (was_interrupted(outcome) || stopped()) {
      continue;
    }
    if (outcome.status == Status::closed || (!outcome.ok() && is_expected())) {
      fail(outcome);
    } else if (!outcome.ok()) {
      client().logger().warning("Will retry the {}: {}", subject(), outcome.detail);
      wake_after(kRetryPause);
      co_await change();
    } else if (node_ == Node::ours) {
      Started started;
      started.node = path();
      succeed(std::move(started));
      co_await change();
    } else if (node_ == Node::anothers) {
      co_await change_by("another session's registration with the same id to end");
    }
  }
  co_await remove();
}

Task<Outcome> Registration::create() {
  node_ = Node::unknown;
  const op::Create request{path(), record_, wire::CreateMode::ephemeral};
  const Reply reply =
      co_await create_with_parents(*this, request, wire::CreateMode::recipe_parent, session_);
  if (reply.status != Status::node_exists) {
    co_return Outcome(reply);
  }
  if (is_expected() && jobs().has_earlier<Registration>(*this, [](const auto&) { return true; })) {
    node_ = Node::anothers;
    co_return Outcome{Status::node_exists,
                      "this client has registered that id already. Close that registration first"};
  }
  co_return Outcome();
}

// That the node exists is not enough: it may be an earlier session's, and about to go.
Task<Outcome> Registration::inspect() {
  const Reply reply = co_await ask_and_watch(op::GetData{path()}, session_);
  if (reply.ok()) {
    node_ = reply.stat.ephemeral_owner == session_ ? Node::ours : Node::anothers;
  } else if (reply.status == Status::no_node) {
    node_ = Node::missing;
    co_return Outcome();
  }
  co_return Outcome(reply);
}

Task<> Registration::remove() {
  while (node_ == Node::ours || node_ == Node::unknown) {
    Reply reply;
    if (node_ == Node::ours) {
      reply = co_await insist(op::Remove{path()}, session_);
      node_ = reply.ok() ? Node::missing : Node::unknown;
    } else {
      insist(op::Sync{}, session_);
      reply = co_await insist(op::Exists{path()}, session_);
      if (reply.ok()) {
        node_ = reply.stat.ephemeral_owner == session_ ? Node::ours : Node::anothers;
      }
    }
    if (!reply.ok()) {
      const bool try_again = co_await recover(reply.status, session_);
      if (!try_again) {
        break;
      }
    }
  }
}

Task<> ConfigWrite::run() {
  while (!stopped()) {
    if (session_ == SessionId{}) {
      session_ = client().session().id;
    }
    const Reply reply = co_await write();
    if (reply.ok()) {
      // Our views heard of the write before we did, so their reads are ahead of this one.
      co_await ask(op::Exists{path()});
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
      fail({Status::bad_version, "it has changed since it was read"});
    }
  }
}

Task<Reply> ConfigWrite::write() {
  Reply reply;
  if (expected_ != kNoConfig) {
    reply =
        co_await ask(op::SetData{path(), json_, static_cast<std::int32_t>(expected_)}, session_);
    if (reply.status != Status::no_node || expected_ != kAnyConfig || stopped()) {
      co_return reply;
    }
  }
  const op::Create request{path(), json_};
  reply = co_await create_with_parents(*this, request, wire::CreateMode::persistent, session_);
  co_return reply;
}

}  // namespace covey::recipes
