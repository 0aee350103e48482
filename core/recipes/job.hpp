#pragma once

// Job is the base of every recipe. To add a recipe, derive a class from Job (or from Viewer) in a
// source file of its own, and define its methods of Recipes there. barrier.cpp is an example.

#include <algorithm>
#include <coroutine>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/client/client.hpp"
#include "core/recipes/local_queues.hpp"
#include "core/recipes/recipes.hpp"
#include "core/recipes/shared_states.hpp"
#include "core/recipes/task.hpp"

namespace covey::recipes {

namespace op = client::op;
using client::Reply;

// Returns whether a call failed because of the connection or the session, and not because a server
// refused it. The recipe may go on once the client is connected.
bool was_interrupted(const Outcome& outcome);

// Returns bad_arguments unless `count`, the number of `what`, is at least 1.
Outcome check_positive(std::string_view what, std::int32_t count);

class Jobs;

// One use of a recipe. A job is a coroutine, run(), with the means to wait and to be stopped.
//
// The coroutine is never destroyed while it runs. A timeout or close() marks the job as stopped and
// wakes the coroutine, which deletes its nodes and returns. The caller need not wait for that
// cleanup: while no server can be reached, the caller is answered at once and the job goes on in
// the background.
class Job : public std::enable_shared_from_this<Job> {
 public:
  // The reply to a call that has already been submitted, so several calls can share a round trip.
  // Await it once, or drop it.
  class PendingReply {
   public:
    bool await_ready() const noexcept { return slot_->reply.has_value(); }
    void await_suspend(std::coroutine_handle<> waiter) const noexcept { slot_->waiter = waiter; }
    Reply await_resume() const { return std::move(*slot_->reply); }

   private:
    friend class Job;
    struct Slot {
      std::optional<Reply> reply;
      std::coroutine_handle<> waiter;
      client::CallId call{};
    };
    std::shared_ptr<Slot> slot_ = std::make_shared<Slot>();
  };

  struct ChangeAwaiter {
    Job& job;
    bool ready;

    bool await_ready() const noexcept { return ready; }
    void await_suspend(std::coroutine_handle<> waiter) const noexcept {
      job.change_waiter_ = waiter;
    }
    void await_resume() const noexcept { job.change_pending_ = false; }
  };

  // `kind` must be a string literal. Messages start with the kind and the path, as in: lock "/job".
  Job(Jobs& jobs, std::string_view kind, std::string_view path);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job() = default;

  // Jobs and Recipes call these.
  void begin(RecipeId id, StartOptions start, const Outcome& argument_error);
  void session_changed();
  void close(OnOutcome done);

  // These submit a call, which has no timeout of its own. If `session` is given, the call is sent
  // only in that session.
  PendingReply submit(const client::Operation& request, SessionId session = {});
  PendingReply submit_and_watch(const client::Operation& request, SessionId session = {});
  // Stopping the job does not cancel this call, so cleanup can use it.
  PendingReply submit_uncancellable(const client::Operation& request, SessionId session);
  // Submits a read that sees every write that has completed, unless the server is read-only.
  Task<Reply> read_latest(client::Operation request);
  PendingReply create_parents(std::string_view path, protocol::CreateMode mode);
  Task<Reply> create_with_parents(op::Create create, protocol::CreateMode parent_mode,
                                  SessionId session);

  // Waits until there has been a watch event, a change of the session's state or a stop since the
  // last wait. A wake-up may be spurious, so read the nodes again afterwards.
  ChangeAwaiter await_change() { return {*this, change_pending_ || stopped()}; }
  // Works as await_change() does, for a job that now depends on another process. A start that only
  // tries once stops instead. The argument goes into the message of a timeout.
  ChangeAwaiter await_other_process(std::string what_it_waits_for);
  // Works as await_change() does, but also waits if the job has already stopped.
  ChangeAwaiter await_change_even_if_stopped() { return {*this, change_pending_}; }
  // Waits until the client is connected or the job has stopped.
  Task<> await_connection();
  // Works as await_connection() does, but also accepts a read-only server.
  Task<> await_any_server();
  // Waits until a cleanup call that failed with `failure` can be repeated. Returns false if
  // repeating it is pointless, such as when the session has ended.
  Task<bool> await_retry(Status failure, SessionId session);
  void wake_after(Duration delay);

  // Stops the job. The first reason is kept, unless a later one is outcome_unknown.
  void fail(const Outcome& reason);
  // Stops the job with a call's outcome, unless the call succeeded or was interrupted.
  void fail_unless_interrupted(const Outcome& outcome);
  // Stops the job with a write's failure, unless the write was not sent and may still be.
  void fail_unless_repeatable(const Outcome& outcome);

  // Ids rise in the order in which jobs begin.
  [[nodiscard]] RecipeId id() const { return id_; }
  [[nodiscard]] bool stopped() const { return !stop_reason_.ok(); }
  [[nodiscard]] bool closed() const { return closed_; }
  [[nodiscard]] bool connected() const;
  [[nodiscard]] client::Client& client() const;
  [[nodiscard]] Jobs& jobs() const { return jobs_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string description() const;

 protected:
  virtual Task<> run() = 0;
  // These run before the coroutine is woken.
  virtual void on_event(const client::WatchEvent& /*event*/) {}
  virtual void on_session() {}
  // Returns text to append to the message of a wait that has timed out.
  [[nodiscard]] virtual std::string_view timeout_hint() const { return {}; }
  // Returns the outcome that close() reports.
  [[nodiscard]] virtual Outcome close_outcome() const { return {}; }

  // Records the callback and the timeout of a caller that awaits an outcome. That is first the
  // outcome of the start, and later perhaps that of another step, such as leaving a barrier.
  void set_waiting_caller(StartOptions start);
  void succeed(StartResult started = {});
  void succeed_with_count(std::int64_t count);
  [[nodiscard]] bool has_waiting_caller() const { return has_waiting_caller_; }
  [[nodiscard]] bool tries_once() const { return tries_once_; }
  void wake();
  client::WatcherId watcher();
  // Until the next call of this, the job's calls apply only while these nodes exist. They must all
  // be writes.
  void fence_writes(std::span<const std::string> nodes) {
    write_fence_.assign(nodes.begin(), nodes.end());
  }

 private:
  PendingReply submit_with_options(const client::Operation& request, client::CallOptions options,
                                   bool cancellable);
  client::Completion completion_for(const PendingReply& pending);
  void resume(std::coroutine_handle<> waiter);
  void time_out();
  void start_cleanup_timer();
  void on_cleanup_timeout();
  void report_to_caller();
  void finish();
  void restart_timer(client::Timer& timer, Duration delay, void (Job::*action)());

  Jobs& jobs_;
  RecipeId id_{};
  std::string_view kind_;
  std::string path_;
  Task<> task_;

  std::coroutine_handle<> change_waiter_;
  bool change_pending_ = false;
  client::WatcherId watcher_{};
  std::set<client::CallId> cancellable_;
  std::vector<std::string> write_fence_;

  OnStarted on_started_;
  bool has_waiting_caller_ = false;
  bool tries_once_ = false;
  std::string waiting_for_;
  Outcome stop_reason_;
  bool closed_ = false;
  OnOutcome on_closed_;

  client::Timer timeout_timer_;
  client::Timer cleanup_timer_;
  client::Timer wake_timer_;
};

// The jobs of one client.
class Jobs {
 public:
  Jobs(client::Client& client, Options options);
  Jobs(const Jobs&) = delete;
  Jobs& operator=(const Jobs&) = delete;
  ~Jobs();

  // Starts the job. If `argument_error` is not ok, the start fails with that error.
  RecipeId launch(const std::shared_ptr<Job>& job, StartOptions start,
                  const Outcome& argument_error = {});
  // Calls `done` later in this turn, unless it is empty.
  void report_later(auto done, Outcome outcome) {
    if (done) {
      client_.defer([done = std::move(done), outcome = std::move(outcome)] { done({outcome}); });
    }
  }
  void remove(RecipeId id) { jobs_.erase(id); }

  // Returns the job, or null unless it is open and of this kind.
  template <typename Kind>
  [[nodiscard]] std::shared_ptr<Kind> find(RecipeId id) const {
    const auto found = jobs_.find(id);
    const bool open = found != jobs_.end() && !found->second->closed();
    return open ? std::dynamic_pointer_cast<Kind>(found->second) : nullptr;
  }

  // Returns whether any job of this kind on this path matches.
  template <typename Kind>
  [[nodiscard]] bool has_any(std::string_view path, auto matches) const {
    return std::ranges::any_of(jobs_, [&](const auto& entry) {
      const Job* job = entry.second.get();
      const auto* found = job->path() == path ? dynamic_cast<const Kind*>(job) : nullptr;
      return found != nullptr && matches(*found);
    });
  }

  // Works as has_any() does, for the jobs on `job`'s path that began before it and still run.
  template <typename Kind>
  [[nodiscard]] bool has_earlier(const Kind& job, auto matches) const {
    return has_any<Kind>(job.path(), [&](const Kind& other) {
      return other.id() < job.id() && !other.stopped() && matches(other);
    });
  }

  // Returns what this client's jobs on a path share. It lasts while one of them keeps the pointer,
  // and for a while longer, so that it also serves jobs that run one after another.
  template <typename State>
  [[nodiscard]] std::shared_ptr<State> shared_state(std::string_view path) {
    return shared_states_.get<State>(path);
  }

  [[nodiscard]] std::size_t size() const { return jobs_.size(); }
  [[nodiscard]] client::Client& client() const { return client_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] LocalQueues& local_queues() { return local_queues_; }

 private:
  client::Client& client_;
  Options options_;
  client::SessionListenerId session_listener_;
  std::map<RecipeId, std::shared_ptr<Job>> jobs_;
  RecipeId last_id_{};
  LocalQueues local_queues_;
  SharedStates shared_states_;
};

}  // namespace covey::recipes
