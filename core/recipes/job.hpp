#pragma once

#include <coroutine>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/client/client.hpp"
#include "core/recipes/local_queues.hpp"
#include "core/recipes/recipes.hpp"
#include "core/recipes/task.hpp"

namespace covey::recipes {

namespace op = client::op;
using client::Reply;

// The call got no verdict, so the procedure may go on once the client is connected.
bool was_interrupted(const Outcome& outcome);

// Returns bad_arguments unless `count`, the number of `what`, is at least 1.
Outcome check_positive(std::string_view what, std::int32_t count);

class Jobs;

// One use of a recipe: a coroutine, run(), and what it needs to wait and to be stopped.
//
// The coroutine is never cut short. A timeout or close() marks the job as stopped and wakes it, and
// it tidies up and returns. Its user need not wait for that: while no server can be reached, the
// user is answered at once and the job lives on in the background.
class Job : public std::enable_shared_from_this<Job> {
 public:
  // The reply to a call that is already on its way, so several can share a round trip.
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

  // `kind` is a literal. With the path it starts messages: lock "/job".
  Job(Jobs& jobs, std::string_view kind, std::string_view path);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job() = default;

  // For Jobs.
  void begin(RecipeId id, StartOptions start, const Outcome& argument_error);
  void session_changed();
  void close(OnOutcome done);

  // Calls. With a session, they are sent in that one only. They have no timeout of their own.
  PendingReply submit(const client::Operation& request, SessionId session = {});
  PendingReply submit_and_watch(const client::Operation& request, SessionId session = {});
  // For tidying up: stopping the job does not cancel it.
  PendingReply submit_uncancellable(const client::Operation& request, SessionId session);
  PendingReply create_parents(std::string_view path, protocol::CreateMode mode);
  Task<Reply> create_with_parents(op::Create create, protocol::CreateMode parent_mode,
                                  SessionId session);

  // Waits for a watch event, a change of the session's state or a stop, since the last such wait.
  // It proves nothing: look again afterwards.
  ChangeAwaiter await_change() { return {*this, change_pending_ || stopped()}; }
  // The same, about to wait for another process. A start that only tries once stops instead.
  ChangeAwaiter await_other_process(std::string what_it_waits_for);
  // The same, for a job that may be stopped already.
  ChangeAwaiter await_change_even_if_stopped() { return {*this, change_pending_}; }
  // Until the client is connected, or the job is stopped.
  Task<> await_connection();
  // The same, but a read-only server will do.
  Task<> await_any_server();
  // Before repeating a call that failed this way while tidying up. False if the session has gone.
  Task<bool> await_retry(Status failure, SessionId session);
  void wake_after(Duration delay);

  // Stops the job. The first reason stays, unless a later one is an unknown outcome.
  void fail(const Outcome& reason);
  // Fails with a call's outcome, unless that is success or an interruption.
  void fail_unless_interrupted(const Outcome& outcome);

  [[nodiscard]] bool stopped() const { return !stop_reason_.ok(); }
  [[nodiscard]] bool closed() const { return closed_; }
  [[nodiscard]] bool connected() const;
  [[nodiscard]] client::Client& client() const;
  [[nodiscard]] Jobs& jobs() const { return jobs_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string description() const;

 protected:
  virtual Task<> run() = 0;
  // These come before the coroutine is woken.
  virtual void on_event(const client::WatchEvent& /*event*/) {}
  virtual void on_session() {}
  // What to add to the message of a wait that has timed out.
  [[nodiscard]] virtual std::string_view timeout_hint() const { return {}; }
  // What close() reports.
  [[nodiscard]] virtual Outcome close_outcome() const { return {}; }

  // The user waits for an outcome, within a timeout: first of the start, then perhaps of more.
  void set_waiting_caller(StartOptions start);
  void succeed(StartResult started = {});
  [[nodiscard]] bool has_waiting_caller() const { return has_waiting_caller_; }
  [[nodiscard]] bool tries_once() const { return tries_once_; }
  void wake();
  client::WatcherId watcher();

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

  // A `refusal` that is not ok fails the start.
  RecipeId launch(const std::shared_ptr<Job>& job, StartOptions start,
                  const Outcome& argument_error = {});
  void remove(RecipeId id) { jobs_.erase(id); }

  // Null unless it is open, and of this kind.
  template <typename Kind>
  [[nodiscard]] std::shared_ptr<Kind> find(RecipeId id) const {
    const auto found = jobs_.find(id);
    const bool open = found != jobs_.end() && !found->second->closed();
    return open ? std::dynamic_pointer_cast<Kind>(found->second) : nullptr;
  }

  // Returns whether a job of this kind on the same path began before `job`, and matches.
  template <typename Kind, typename Predicate>
  [[nodiscard]] bool has_earlier(const Kind& job, Predicate matches) const {
    for (const auto& [id, other] : jobs_) {
      if (other.get() == &job) {
        break;
      }
      const auto* peer =
          other->path() == job.path() ? dynamic_cast<const Kind*>(other.get()) : nullptr;
      if (peer != nullptr && matches(*peer)) {
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] std::size_t size() const { return jobs_.size(); }
  [[nodiscard]] client::Client& client() const { return client_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] LocalQueues& local_queues() { return local_queues_; }

 private:
  client::Client& client_;
  Options options_;
  client::SessionListenerId observer_;
  std::map<RecipeId, std::shared_ptr<Job>> jobs_;
  RecipeId last_id_{};
  LocalQueues local_queues_;
};

}  // namespace covey::recipes
