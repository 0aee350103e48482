#include "core/recipes/job.hpp"

#include <utility>

#include "core/base/text.hpp"
#include "core/protocol/path.hpp"

namespace covey::recipes {
namespace {

using client::State;

// A caller waits this long for a stopped job to clean up. That is enough for a few round trips or a
// change of server, so the nodes are usually gone by the time the caller goes on.
constexpr Milliseconds kCleanupGrace{200};
constexpr Milliseconds kFullQueuePause{100};

}  // namespace

bool was_interrupted(const Outcome& outcome) {
  switch (outcome.status) {
    case Status::outcome_unknown:
    case Status::unavailable:
    case Status::session_expired:
    case Status::history_lost:
    case Status::read_only:
    case Status::cancelled: return true;
    default: return false;
  }
}

Outcome check_positive(std::string_view what, std::int32_t count) {
  return count > 0 ? Outcome{}
                   : Outcome{Status::bad_arguments,
                             text("the number of {} must be at least 1, not {}", what, count)};
}

Job::Job(Jobs& jobs, std::string_view kind, std::string_view path)
    : jobs_(jobs), kind_(kind), path_(path) {}

void Job::begin(RecipeId id, StartOptions start, const Outcome& argument_error) {
  id_ = id;
  set_waiting_caller(std::move(start));
  const client::Session& session = client().session();
  if (!argument_error.ok()) {
    fail(argument_error);
  } else if (const auto problem = protocol::path_problem(path_)) {
    fail({Status::bad_arguments, text("the path {}", *problem)});
  } else if (session.state == State::closed || session.state == State::history_lost) {
    fail(session.reason);
  }
  if (stopped()) {
    finish();
    return;
  }
  task_ = run();
  resume(task_.handle());
}

void Job::session_changed() {
  on_session();
  const client::Session& session = client().session();
  if (session.state == State::closed ||
      (session.state == State::history_lost && has_waiting_caller_)) {
    fail(session.reason);
  }
  if (stopped() && !connected() && (has_waiting_caller_ || on_closed_)) {
    start_cleanup_timer();
  }
  wake();
}

void Job::close(OnOutcome done) {
  closed_ = true;
  on_closed_ = std::move(done);
  fail({Status::cancelled, std::string(meaning_of(Status::cancelled))});
  if (has_waiting_caller_ || !connected() || !cancellable_.empty()) {
    start_cleanup_timer();
  }
  wake();
}

Job::PendingReply Job::submit(const client::Operation& request, SessionId session) {
  return submit_with_options(request, {.session = session}, true);
}

Job::PendingReply Job::submit_and_watch(const client::Operation& request, SessionId session) {
  return submit_with_options(request, {.watcher = watcher(), .session = session}, true);
}

client::WatcherId Job::watcher() {
  if (watcher_ == client::WatcherId{}) {
    watcher_ = client().add_watcher([this](const client::WatchEvent& event) {
      on_event(event);
      wake();
    });
  }
  return watcher_;
}

Job::PendingReply Job::submit_uncancellable(const client::Operation& request, SessionId session) {
  return submit_with_options(request, {.session = session}, false);
}

Task<Reply> Job::read_latest(client::Operation request) {
  const PendingReply syncing = submit(op::Sync{});
  const PendingReply reading = submit(request);
  Reply synced = co_await syncing;
  Reply read = co_await reading;
  co_return synced.ok() || synced.status == Status::read_only ? std::move(read) : std::move(synced);
}

Job::PendingReply Job::create_parents(std::string_view path, protocol::CreateMode mode) {
  PendingReply pending;
  const auto done = [complete = completion_for(pending)](Reply&& reply) {
    // no_node means that an ancestor was reaped between two creates, so the caller just retries.
    complete(reply.status == Status::no_node ? Reply() : std::move(reply));
  };
  client().create_parents(path, mode, {.timeout = client::kForever, .fence = write_fence_}, done);
  return pending;
}

// The parents are created only after a create has failed without them, because a write that fails
// costs as much as one that succeeds.
Task<Reply> Job::create_with_parents(op::Create create, protocol::CreateMode parent_mode,
                                     SessionId session) {
  Reply reply = co_await submit(create, session);
  while (reply.status == Status::no_node && !stopped()) {
    const PendingReply making_parents = create_parents(create.path, parent_mode);
    reply = co_await submit(create, session);
    if (reply.status == Status::no_node) {
      Reply parents = co_await making_parents;
      if (!parents.ok() && !was_interrupted(parents)) {
        co_return parents;
      }
    }
  }
  co_return reply;
}

Job::PendingReply Job::submit_with_options(const client::Operation& request,
                                           client::CallOptions options, bool cancellable) {
  options.timeout = client::kForever;
  options.fence = write_fence_;
  options.may_see_later_writes = true;  // A fresher answer never harms a recipe.
  PendingReply pending;
  pending.slot_->call = client().submit(request, options, completion_for(pending));
  if (cancellable) {
    cancellable_.insert(pending.slot_->call);
  }
  return pending;
}

client::Completion Job::completion_for(const PendingReply& pending) {
  return [self = shared_from_this(), slot = pending.slot_](Reply&& reply) {
    self->cancellable_.erase(slot->call);
    slot->reply = std::move(reply);
    if (slot->waiter) {
      self->resume(slot->waiter);
    }
  };
}

Job::ChangeAwaiter Job::await_other_process(std::string what_it_waits_for) {
  waiting_for_ = std::move(what_it_waits_for);
  if (tries_once_ && has_waiting_caller_) {
    time_out();
  }
  return await_change();
}

Task<> Job::await_connection() {
  while (!stopped() && !connected()) {
    co_await await_change();
  }
}

Task<> Job::await_any_server() {
  while (!stopped() && !connected() && client().session().state != State::read_only) {
    co_await await_change();
  }
}

Task<bool> Job::await_retry(Status failure, SessionId session) {
  if (failure == Status::queue_full) {
    wake_after(kFullQueuePause);
    co_await await_change_even_if_stopped();
  } else if (!was_interrupted({failure})) {
    co_return false;
  }
  const client::Session& current = client().session();
  while (current.id == session && current.state != State::closed && !connected()) {
    co_await await_change_even_if_stopped();
  }
  co_return connected() && current.id == session;
}

void Job::wake_after(Duration delay) {
  restart_timer(wake_timer_, delay, &Job::wake);
}

void Job::fail(const Outcome& reason) {
  if (!stopped() || reason.status == Status::outcome_unknown) {
    stop_reason_ = {reason.status, text("{}: {}", description(), reason.detail)};
  }
}

void Job::fail_unless_interrupted(const Outcome& outcome) {
  if (!outcome.ok() && !was_interrupted(outcome)) {
    fail(outcome);
  }
}

void Job::fail_unless_repeatable(const Outcome& outcome) {
  // A write in a new session could undo what others did after they saw the first one end.
  if (!outcome.ok() && outcome.status != Status::unavailable &&
      outcome.status != Status::cancelled) {
    fail(outcome);
  }
}

bool Job::connected() const {
  return client().session().state == State::connected;
}

client::Client& Job::client() const {
  return jobs_.client();
}

std::string Job::description() const {
  return text("{} {}", kind_, printable(path_));
}

void Job::set_waiting_caller(StartOptions start) {
  on_started_ = std::move(start.done);
  has_waiting_caller_ = true;
  tries_once_ = start.timeout <= Duration::zero();
  waiting_for_.clear();
  if (start.timeout != client::kForever) {
    restart_timer(timeout_timer_, tries_once_ ? client().options().call_timeout : start.timeout,
                  &Job::time_out);
  }
}

void Job::succeed(StartResult started) {
  client().cancel_timer(timeout_timer_);
  if (std::exchange(has_waiting_caller_, false) && on_started_) {
    client().defer(
        [done = std::exchange(on_started_, {}), started = std::move(started)] { done(started); });
  }
}

void Job::succeed_with_count(std::int64_t count) {
  StartResult result;
  result.count = count;
  succeed(std::move(result));
}

void Job::wake() {
  change_pending_ = true;
  if (change_waiter_) {
    resume(std::exchange(change_waiter_, {}));
  }
}

void Job::resume(std::coroutine_handle<> waiter) {
  const auto self = shared_from_this();
  waiter.resume();
  if (task_.handle().done()) {
    finish();
  }
}

void Job::time_out() {
  if (waiting_for_.empty()) {
    fail(connected()
             ? Outcome{Status::timeout,
                       "the servers did not answer within the timeout. They may be overloaded, or "
                       "delaying locks after a restore or recovery. Run `covey status` to find out"}
             : client().unavailability());
  } else {
    fail({Status::timeout,
          text("timed out waiting for {}{}{}", waiting_for_,
               connected() ? "" : ", and " + client().unavailability().detail, timeout_hint())});
  }
  start_cleanup_timer();
  wake();
}

void Job::start_cleanup_timer() {
  const bool worth_waiting = connected() || client().session().state == State::suspended;
  if (!worth_waiting || cleanup_timer_.number == 0) {
    restart_timer(cleanup_timer_, worth_waiting ? kCleanupGrace : Duration::zero(),
                  &Job::on_cleanup_timeout);
  }
}

void Job::on_cleanup_timeout() {
  cleanup_timer_ = {};
  for (const client::CallId call : std::exchange(cancellable_, {})) {
    client().cancel(call, stop_reason_.status == Status::cancelled ? "" : "the timeout has passed");
  }
  // The report is deferred until the cancelled calls have completed. One of them may be a write
  // whose outcome is unknown, and the caller must be told that.
  client().defer([self = shared_from_this()] { self->report_to_caller(); });
}

void Job::report_to_caller() {
  if (has_waiting_caller_) {
    succeed({stop_reason_});
  }
  jobs_.report_later(std::exchange(on_closed_, {}), close_outcome());
}

void Job::finish() {
  report_to_caller();
  client().remove_watcher(watcher_);
  for (const client::Timer timer : {timeout_timer_, cleanup_timer_, wake_timer_}) {
    client().cancel_timer(timer);
  }
  for (const client::CallId call : std::exchange(cancellable_, {})) {
    client().cancel(call);
  }
  jobs_.remove(id_);
}

void Job::restart_timer(client::Timer& timer, Duration delay, void (Job::*action)()) {
  client().cancel_timer(timer);
  timer = client().set_timer(client::after(client().now(), delay),
                             [self = shared_from_this(), action] { ((*self).*action)(); });
}

Jobs::Jobs(client::Client& client, Options options)
    : client_(client),
      options_(options),
      session_listener_(client.add_session_listener([this](const auto&) {
        // A job may finish and remove itself during this loop.
        for (auto next = jobs_.begin(); next != jobs_.end();) {
          const auto [id, job] = *next;
          job->session_changed();
          next = jobs_.upper_bound(id);
        }
      })) {}

Jobs::~Jobs() {
  client_.remove_session_listener(session_listener_);
}

RecipeId Jobs::launch(const std::shared_ptr<Job>& job, StartOptions start,
                      const Outcome& argument_error) {
  last_id_ = successor(last_id_);
  jobs_.emplace(last_id_, job);
  job->begin(last_id_, std::move(start), argument_error);
  return job->id();  // The job may have launched others.
}

}  // namespace covey::recipes
