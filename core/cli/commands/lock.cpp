// `covey lock` is two processes, so that either can stop the command if the other is killed:
//
//   supervisor  The process that the user started. It passes signals down and the exit status up.
//   holder      Its child, which holds the lock and runs the command.

#include <cerrno>
#include <cstdlib>
#include <mutex>

#include "core/cli/commands/commands.hpp"
#include "core/os/process.hpp"
#include "core/os/process_tree.hpp"
#include "core/os/signals.hpp"
#include "core/os/system.hpp"
#include "core/recipes/recipes.hpp"

namespace covey::cli {
namespace {

using client::Outcome;
using client::Status;

constexpr int kSignalledStatus = 128;

struct LockArguments {
  ConnectionArguments connection;
  std::string path;
  std::vector<std::string> command;
  std::optional<Milliseconds> timeout;
  Milliseconds session_timeout = client::Options{}.session_timeout;
  std::optional<std::string> name;
  bool shared = false;
};

// A holder learns that it has lost the lock a tenth of the session timeout before another client
// can get it. The command has half of that time to exit after SIGTERM.
Milliseconds grace_period_for(Milliseconds session_timeout) {
  return session_timeout / 20;
}

os::SignalWaiter make_signal_waiter() {
  return os::SignalWaiter({SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2});
}

// Signals from the keyboard are not forwarded, because the terminal sends them to the whole job.
void forward_signal(const os::SignalWaiter::Signal& signal, const os::ProcessTree& processes) {
  if (signal.number != 0 && signal.number != SIGCHLD && !signal.from_keyboard) {
    processes.signal_child(signal.number);
  }
}

int exit_status_of(os::ExitStatus status) {
  return status.signal != 0 ? kSignalledStatus + status.signal : status.code;
}

// Runs in a forked child.
[[noreturn]] void become_command(const std::vector<std::string>& command,
                                 const recipes::StartResult& hold, const os::SignalMask& blocked) {
  os::execute(command,
              {{"COVEY_LOCK_TOKEN", text("{}", hold.token)}, {"COVEY_LOCK_NODE", hold.node}},
              blocked);
  const ExitCode status = errno == ENOENT ? ExitCode::no_such_program : ExitCode::cannot_run;
  const std::string reason = os::last_error();
  print_note(text("covey: cannot run {}: {}", printable(command[0]), reason));
  std::_Exit(raw(status));
}

class LockHolder {
 public:
  LockHolder(const LockArguments& given, ConnectOptions target, int supervisor)
      : given_(given),
        supervisor_(supervisor),
        connection_(std::move(target), std::bind_front(&LockHolder::on_failure, this)) {}

  // Returns the command's exit status. The destructor ends the session, which releases the lock.
  int run(const os::SignalMask& blocked_at_start) {
    connection_.start(std::bind_front(&LockHolder::request_lock, this));
    if (const int signal = wait_for_lock(); signal != 0) {
      return kSignalledStatus + signal;
    }
    const LockState granted = state();
    // A suspended holder would lose the lock, and could not then stop the command.
    os::block_signals({SIGTSTP, SIGTTIN, SIGTTOU});
    if (processes_.fork_child(SIGKILL) == 0) {
      become_command(given_.command, *granted.hold, blocked_at_start);
    }
    // In a process group of its own, the holder survives a SIGKILL or Ctrl-Z that hits the job.
    os::leave_process_group();

    while (!processes_.child_status() && state().failure.ok() && !orphaned()) {
      forward_signal(signals_.wait(), processes_);
    }
    processes_.stop(granted.grace);
    connection_.start(
        [this](client::Client&, recipes::Recipes& recipes) { on_failure(recipes.check(recipe_)); });
    if (const Outcome loss = state().failure; !loss.ok()) {
      throw Failure(ExitCode::lock_lost, loss.detail);
    }
    return exit_status_of(processes_.child_status().value());
  }

 private:
  // The client's callbacks write this under `mutex_`.
  struct LockState {
    std::optional<recipes::StartResult> hold;
    Milliseconds grace{};
    Outcome failure;
    bool busy = false;
  };

  // The wait for the first connection has a timeout, even if the wait for the lock has none.
  void request_lock(client::Client& client, recipes::Recipes& recipes) {
    client.await_connection(client.options().call_timeout, [&, this](const client::Reply& reply) {
      if (!reply.ok()) {
        on_failure(reply);
        return;
      }
      const recipes::StartOptions start{given_.timeout ? *given_.timeout : client::kForever,
                                        [&, this](const recipes::StartResult& started) {
                                          on_started(started, client.session().timeout);
                                        }};
      recipe_ = recipes.lock(
          given_.path, given_.shared ? recipes::LockMode::shared : recipes::LockMode::exclusive,
          given_.name.value_or(os::process_name(supervisor_)), start,
          std::bind_front(&LockHolder::on_failure, this));
    });
  }

  void on_started(const recipes::StartResult& started, Milliseconds session_timeout) {
    const std::scoped_lock lock(mutex_);
    state_ = {started,
              grace_period_for(session_timeout),
              {started.status, started.detail},
              started.status == Status::timeout};
    signals_.wake();
  }

  void on_failure(const Outcome& failure) {
    const std::scoped_lock lock(mutex_);
    if (state_.failure.ok()) {
      state_.failure = failure;
    }
    signals_.wake();
  }

  LockState state() {
    const std::scoped_lock lock(mutex_);
    return state_;
  }

  // Returns the signal that has ended the wait, if one has.
  int wait_for_lock() {
    for (;;) {
      const int signal = signals_.wait().number;
      if (orphaned()) {
        return SIGKILL;
      }
      if (signal != 0 && signal != SIGCHLD) {
        return signal;
      }
      const LockState latest = state();
      if (!latest.failure.ok()) {
        throw Failure(latest.busy ? ExitCode::lock_busy : ExitCode::lock_failed,
                      latest.failure.detail);
      }
      if (latest.hold) {
        return 0;
      }
    }
  }

  [[nodiscard]] bool orphaned() const { return os::parent_process_id() != supervisor_; }

  const LockArguments& given_;
  int supervisor_;
  os::ProcessTree processes_;
  os::SignalWaiter signals_ = make_signal_waiter();
  std::mutex mutex_;
  LockState state_;
  recipes::RecipeId recipe_{};
  BlockingClient connection_;  // This member is last, because its callbacks use the others.
};

int supervise_holder(os::ProcessTree& processes, const os::SignalWaiter& signals,
                     Milliseconds grace) {
  bool interrupted = false;
  while (!processes.child_status()) {
    const os::SignalWaiter::Signal signal = signals.wait();
    interrupted = interrupted || (signal.number == SIGINT && signal.from_keyboard);
    forward_signal(signal, processes);
  }
  const os::ExitStatus status = processes.child_status().value();
  if (status.signal != 0) {
    processes.stop(grace);
    throw Failure(ExitCode::lock_lost,
                  text("the process that held the lock was killed by signal {}", status.signal));
  }
  if (interrupted && status.code == kSignalledStatus + SIGINT) {
    // A shell script stops at Ctrl-C only if its child dies of it.
    os::raise_unblocked(SIGINT);
  }
  return status.code;
}

int run_locked(const LockArguments& given) {
  ConnectOptions target = connect_options_of(given.connection);
  target.options.session_timeout = given.session_timeout;
  const os::SignalMask blocked_at_start = os::block_signals({});

  const int supervisor = os::process_id();
  os::ProcessTree processes;
  const os::SignalWaiter signals = make_signal_waiter();
  // Only the holder learns the timeout that was granted, which may be far shorter.
  const Milliseconds estimated_timeout =
      std::min(given.session_timeout, client::Options{}.session_timeout);
  return processes.fork_child(SIGCHLD) == 0
             ? LockHolder(given, std::move(target), supervisor).run(blocked_at_start)
             : supervise_holder(processes, signals, grace_period_for(estimated_timeout));
}

// Covey's own failures get statuses from 123 up, so that none looks like the command's.
void lock(const LockArguments& given) {
  int status = 0;
  try {
    status = run_locked(given);
  } catch (const Failure& failure) {
    throw Failure(failure.status() < ExitCode::lock_lost ? ExitCode::lock_failed : failure.status(),
                  failure.what());
  } catch (const std::exception& error) {
    throw Failure(ExitCode::lock_failed, error.what());
  }
  if (status != 0) {
    throw Failure(ExitCode{status});
  }
}

}  // namespace

Command lock_command() {
  const auto given = std::make_shared<LockArguments>();
  std::vector<Argument> connection = connection_arguments(given->connection);
  std::erase_if(connection, [](const Argument& argument) { return argument.names == "--timeout"; });
  return {
      .name = "lock",
      .summary = "Run a command while holding a lock",
      .arguments =
          {
              required("PATH", into(given->path), "The lock"),
              tail("COMMAND", given->command, "The program and its arguments; no shell reads them"),
              option("--timeout", "TIME", into(given->timeout),
                     "How long to wait for the lock; 0 tries once (default for ever)"),
              flag("--shared", given->shared, "Take a shared (read) lock"),
              option("--name", "NAME", into(given->name),
                     "The holder's name, which others see (default HOST:PID)"),
              option("--session-timeout", "TIME", into(given->session_timeout),
                     "How long the lock outlasts this host"),
          },
      .connection = std::move(connection),
      .notes =
          "The command finds its fencing token in COVEY_LOCK_TOKEN, and gets covey's signals.\n"
          "If the lock is lost or covey is killed, the command and its children get SIGTERM, then\n"
          "SIGKILL after a twentieth of the session timeout. So do children that outlive it.\n\n"
          "The exit status is the command's, or: 123 the lock was lost, 124 it was not free in\n"
          "time, 125 another failure, 126 the command cannot be run, 127 it was not found.",
      .examples = {"covey lock /locks/migrate -- ./migrate-database",
                   "covey lock /locks/digest --timeout 0 -- sh -c 'send-digest $COVEY_LOCK_TOKEN'"},
      .run = [given] { lock(*given); },
  };
}

}  // namespace covey::cli
