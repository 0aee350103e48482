#include "core/recipes/kept_node.hpp"

#include <memory>
#include <utility>

#include "core/base/text.hpp"

namespace covey::recipes {
namespace {

constexpr Milliseconds kKeepRetryPause{1000};

// A node whose owner sets its data directly.
class PlainKeptNode final : public KeptNode {
 public:
  PlainKeptNode(Jobs& jobs, std::string_view path, BytesView data)
      : KeptNode(jobs, "kept node", path, {Bytes(data)}) {}
};

}  // namespace

KeptNode::KeptNode(Jobs& jobs, std::string_view kind, std::string_view path, Content content)
    : Job(jobs, kind, path), wanted_{std::move(content)}, accepted_(wanted_) {}

void KeptNode::change(Content content, OnOutcome done) {
  wanted_ = {std::move(content), wanted_.number + 1};
  if (done) {
    const auto give_up = [this, self = shared_from_this(), revision = wanted_.number] {
      const std::string why = connected() ? "" : ": " + client().unavailability().detail;
      answer_callers(revision,
                     {Status::outcome_unknown,
                      "the change is not stored yet, and the client goes on trying" + why});
    };
    const Instant due = client::after(client().now(), client().options().call_timeout);
    callers_.push_back({wanted_.number, std::move(done), client().set_timer(due, give_up)});
  }
  wake();
}

Task<> KeptNode::run() {
  if (jobs().has_earlier(*this, [](const Job&) { return true; })) {
    fail({Status::node_exists, "this client keeps that node already. Close the earlier one first"});
  }
  while (!stopped()) {
    co_await await_connection();
    if (stopped()) {
      break;
    }
    session_ = client().session().id;
    const Outcome outcome = co_await reconcile();
    if (was_interrupted(outcome) || stopped()) {
      continue;
    }
    if (outcome.status == Status::closed || (!outcome.ok() && has_waiting_caller())) {
      fail(outcome);
    } else if (!outcome.ok()) {
      client().logger().warning("Will retry the {}: {}", description(), outcome.detail);
      wake_after(kKeepRetryPause);
      co_await await_change();
    } else if (is_current_) {
      StartResult started;
      started.node = path();
      succeed(std::move(started));
      co_await await_change();
    } else if (state_ == NodeState::other_session) {
      co_await await_other_process("another session's node with the same id to go");
    }
  }
  on_stopped();
  answer_callers(wanted_.number, {Status::closed, "it has been closed"});
  co_await remove();
}

Task<Outcome> KeptNode::reconcile() {
  is_current_ = false;
  Outcome outcome;
  if (state_ == NodeState::missing) {
    outcome = co_await write(protocol::kAnyVersion);
    if (!outcome.ok() || stopped()) {
      co_return outcome;
    }
  }

  // An existing node may belong to an earlier session and be about to go, so its owner is checked.
  const Reply node = co_await submit_and_watch(op::GetData{path()}, session_);
  if (node.status == Status::no_node) {
    state_ = NodeState::missing;
    co_return Outcome();
  }
  if (!node.ok()) {
    co_return Outcome(node);
  }
  state_ = node.stat.ephemeral_owner == session_ ? NodeState::ours : NodeState::other_session;
  if (node.stat.ephemeral_owner == SessionId{}) {
    co_return Outcome{Status::node_exists, "a persistent node has that path. Delete it first"};
  }
  if (state_ != NodeState::ours || stopped()) {
    co_return Outcome();
  }
  is_current_ = !has_lost_write_ && node.data.value_or("") == wanted_.content.data;
  if (is_current_) {
    accept(wanted_);
  } else {
    outcome = co_await write(node.stat.version);
  }
  co_return outcome;
}

// Each write names the node's version, so a lost write that arrives late cannot undo a later one.
Task<Outcome> KeptNode::write(std::int32_t version) {
  const Revision sent = wanted_;
  const bool creates = std::exchange(state_, NodeState::unknown) == NodeState::missing;
  Reply reply;
  if (creates) {
    const op::Create request{path(), sent.content.data, protocol::CreateMode::ephemeral};
    reply = co_await create_with_parents(request, protocol::CreateMode::recipe_parent, session_);
  } else {
    const op::SetData request{path(), sent.content.data, version};
    reply = co_await submit(request, session_);
  }

  switch (reply.status) {
    case Status::ok:
      has_lost_write_ = false;
      accept(sent);
      co_return Outcome();
    case Status::no_node:
    case Status::node_exists:
    case Status::bad_version: co_return Outcome();
    case Status::closed:
    case Status::queue_full: co_return Outcome(reply);
    default: break;
  }
  if (was_interrupted(reply)) {
    has_lost_write_ = has_lost_write_ || reply.status == Status::outcome_unknown;
    co_return Outcome(reply);
  }
  if (sent.number != wanted_.number || roll_back(reply)) {
    co_return Outcome();
  }
  if (!creates) {
    // The old data may say that its owner is healthy, so no node is better than this one.
    co_await remove();
  }
  co_return Outcome(reply);
}

Task<> KeptNode::remove() {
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

void KeptNode::accept(const Revision& revision) {
  accepted_ = revision;
  answer_callers(revision.number, {});
}

// A change is undone only if a caller learns of that, or if no server will ever take it.
bool KeptNode::roll_back(const Outcome& refusal) {
  if (wanted_.number == accepted_.number ||
      (callers_.empty() && refusal.status != Status::too_large)) {
    return false;
  }
  client().logger().warning("A change to the {} was refused: {}", description(), refusal.detail);
  answer_callers(wanted_.number, refusal);
  accepted_.number = wanted_.number;
  wanted_ = accepted_;
  if (wanted_.content.restore) {
    wanted_.content.data = wanted_.content.restore();
  }
  return true;
}

void KeptNode::answer_callers(std::uint64_t up_to_revision, const Outcome& outcome) {
  for (; !callers_.empty() && callers_.front().revision <= up_to_revision; callers_.pop_front()) {
    client().cancel_timer(callers_.front().timeout);
    jobs().report_later(
        std::move(callers_.front().done),
        {outcome.status, outcome.ok() ? "" : text("{}: {}", description(), outcome.detail)});
  }
}

RecipeId Recipes::keep(std::string_view path, BytesView data, StartOptions start) {
  return jobs_->launch(std::make_shared<PlainKeptNode>(*jobs_, path, data), std::move(start));
}

void Recipes::set_kept_data(RecipeId kept, BytesView data, OnOutcome done) {
  if (const auto node = find_kept<PlainKeptNode>(*jobs_, kept, done)) {
    node->change({Bytes(data)}, std::move(done));
  }
}

}  // namespace covey::recipes
