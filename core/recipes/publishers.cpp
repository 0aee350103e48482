#include "core/recipes/publishers.hpp"

#include <utility>

namespace covey::recipes {
namespace {

constexpr Milliseconds kRetryPause{1000};

// Parents are only tried once a create has missed them: failed writes cost as much as others.
Task<Reply> create_with_parents(Job& job, op::Create create, protocol::CreateMode parent_mode,
                                SessionId session) {
  Reply reply = co_await job.submit(create, session);
  while (reply.status == Status::no_node && !job.stopped()) {
    const Job::PendingReply making_parents = job.create_parents(create.path, parent_mode);
    reply = co_await job.submit(create, session);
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
      wake_after(kRetryPause);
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
      co_await create_with_parents(*this, request, protocol::CreateMode::recipe_parent, session_);
  if (reply.status != Status::node_exists) {
    co_return Outcome(reply);
  }
  if (has_waiting_caller() &&
      jobs().has_earlier<Registration>(*this, [](const auto&) { return true; })) {
    state_ = NodeState::other_session;
    co_return Outcome{Status::node_exists,
                      "this client has registered that id already. Close that registration first"};
  }
  co_return Outcome();
}

// That the node exists is not enough: it may be an earlier session's, and about to go.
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

Task<> ConfigWrite::run() {
  while (!stopped()) {
    if (session_ == SessionId{}) {
      session_ = client().session().id;
    }
    const Reply reply = co_await write();
    if (reply.ok()) {
      // Our views heard of the write before we did, so their reads are ahead of this one.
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
      fail({Status::bad_version, "it has changed since it was read"});
    }
  }
}

Task<Reply> ConfigWrite::write() {
  Reply reply;
  if (expected_ != kNoConfig) {
    reply =
        co_await submit(op::SetData{path(), json_, static_cast<std::int32_t>(expected_)}, session_);
    if (reply.status != Status::no_node || expected_ != kAnyConfig || stopped()) {
      co_return reply;
    }
  }
  const op::Create request{path(), json_};
  reply = co_await create_with_parents(*this, request, protocol::CreateMode::persistent, session_);
  co_return reply;
}

}  // namespace covey::recipes
