// `covey lock` is two processes, so that either can stop the command if the other is killed:
//
//   front     The one that was started. It passes signals down and the exit status up.
//   holder    Its child, which holds the lock and runs the command.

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
  std::optional<Milliseconds> patience;
  Milliseconds session_timeout = client::Options{}.session_timeout;
  std::optional<std::string> name;
  bool shared = false;
};

// A holder hears of its loss a tenth of the session timeout before a rival can be granted the lock.
// The command gets half of that to end by itself.
Milliseconds grace_within(Milliseconds session_timeout) {
  return session_timeout / 20;
}

os::SignalWaiter make_alarm() {
  return os::SignalWaiter({SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2});
}

// The terminal has already sent the keyboard's signals to all of the job.
void forward(const os::SignalWaiter::Signal& signal, const os::ProcessTree& family) {
  if (signal.number != 0 && signal.number != SIGCHLD && !signal.from_keyboard) {
    family.signal_child(signal.number);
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

class Holder {
 public:
  Holder(const LockArguments& given, ConnectOptions route, int front)
      : given_(given),
        front_(front),
        connection_(std::move(route), std::bind_front(&Holder::on_failure, this)) {}

  // Returns the command's exit status. The lock goes with the session, at this object's end.
  int run(const os::SignalMask& blocked_at_start) {
    connection_.start(std::bind_front(&Holder::ask, this));
    if (const int signal = wait_for_lock(); signal != 0) {
      return kSignalledStatus + signal;
    }
    const News granted = news();
    // A holder that stopped with its job would lose the lock, and not be there to end the command.
    os::block_signals({SIGTSTP, SIGTTIN, SIGTTOU});
    if (family_.fork_child(SIGKILL) == 0) {
      become_command(given_.command, *granted.hold, blocked_at_start);
    }
    // Out of the job, this process outlives a SIGKILL to all of it, and keeps the lock past Ctrl-Z.
    os::leave_process_group();

    while (!family_.child_status() && news().failure.ok() && !orphaned()) {
      forward(alarm_.wait(), family_);
    }
    family_.stop(granted.grace);
    connection_.start(
        [this](client::Client&, recipes::Recipes& recipes) { on_failure(recipes.check(recipe_)); });
    if (const Outcome loss = news().failure; !loss.ok()) {
      throw Failure(ExitCode::lock_lost, loss.detail);
    }
    return exit_status_of(family_.child_status().value());
  }

 private:
  // From the client's callbacks.
  struct News {
    std::optional<recipes::StartResult> hold;
    Milliseconds grace{};
    Outcome failure;
    bool busy = false;
  };

  // The wait for the lock may have no end, but the wait for a first server has.
  void ask(client::Client& client, recipes::Recipes& recipes) {
    client.await_connection(client.options().call_timeout, [&, this](const client::Reply& reply) {
      if (!reply.ok()) {
        on_failure(reply);
        return;
      }
      const recipes::StartOptions start{given_.patience ? *given_.patience : client::kForever,
                                        [&, this](const recipes::StartResult& started) {
                                          on_started(started, client.session().timeout);
                                        }};
      recipe_ = recipes.lock(
          given_.path, given_.shared ? recipes::LockMode::shared : recipes::LockMode::exclusive,
          given_.name.value_or(os::process_name(front_)), start,
          std::bind_front(&Holder::on_failure, this));
    });
  }

  void on_started(const recipes::StartResult& started, Milliseconds session_timeout) {
    const std::scoped_lock lock(mutex_);
    news_ = {started,
             grace_within(session_timeout),
             {started.status, started.detail},
             started.status == Status::timeout};
    alarm_.wake();
  }

  void on_failure(const Outcome& failure) {
    const std::scoped_lock lock(mutex_);
    if (news_.failure.ok()) {
      news_.failure = failure;
    }
    alarm_.wake();
  }

  News news() {
    const std::scoped_lock lock(mutex_);
    return news_;
  }

  // Returns the signal that has ended the wait, if one has.
  int wait_for_lock() {
    for (;;) {
      const int signal = alarm_.wait().number;
      if (orphaned()) {
        return SIGKILL;
      }
      if (signal != 0 && signal != SIGCHLD) {
        return signal;
      }
      const News latest = news();
      if (!latest.failure.ok()) {
        throw Failure(latest.busy ? ExitCode::lock_busy : ExitCode::lock_failed,
                      latest.failure.detail);
      }
      if (latest.hold) {
        return 0;
      }
    }
  }

  [[nodiscard]] bool orphaned() const { return os::parent_process_id() != front_; }

  const LockArguments& given_;
  int front_;
  os::ProcessTree family_;
  os::SignalWaiter alarm_ = make_alarm();
  std::mutex mutex_;
  News news_;
  recipes::RecipeId recipe_{};
  BlockingClient connection_;  // Last, because its callbacks use the rest.
};

int attend_to_holder(os::ProcessTree& family, const os::SignalWaiter& alarm, Milliseconds grace) {
  bool interrupted = false;
  while (!family.child_status()) {
    const os::SignalWaiter::Signal signal = alarm.wait();
    interrupted = interrupted || (signal.number == SIGINT && signal.from_keyboard);
    forward(signal, family);
  }
  const os::ExitStatus status = family.child_status().value();
  if (status.signal != 0) {
    family.stop(grace);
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
  ConnectOptions route = connect_options_of(given.connection);
  route.options.session_timeout = given.session_timeout;
  const os::SignalMask blocked_at_start = os::block_signals({});

  const int front = os::process_id();
  os::ProcessTree family;
  const os::SignalWaiter alarm = make_alarm();
  // Only the holder learns the timeout that was granted, which may be far shorter.
  const Milliseconds likely = std::min(given.session_timeout, client::Options{}.session_timeout);
  return family.fork_child(SIGCHLD) == 0
             ? Holder(given, std::move(route), front).run(blocked_at_start)
             : attend_to_holder(family, alarm, grace_within(likely));
}

// No failure of ours may pass for the command's.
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
              option("--timeout", "TIME", into(given->patience),
                     "How long to wait for the lock; 0 tries once (default for ever)"),
              flag("--shared", given->shared, "Share it with others who ask for that"),
              option("--name", "NAME", into(given->name), "For others to see (default HOST:PID)"),
              option("--session-timeout", "TIME", into(given->session_timeout),
                     "How long the lock outlasts this host"),
          },
      .connection = std::move(connection),
      .notes =
          "The command finds its fencing token in COVEY_LOCK_TOKEN, and gets our signals. If the\n"
          "lock is lost or covey is killed, it and all its children get SIGTERM, then SIGKILL\n"
          "after a twentieth of the session timeout. So do any children that outlive it.\n\n"
          "The exit status is the command's, or: 123 the lock was lost, 124 it was not free in\n"
          "time, 125 another failure, 126 the command cannot be run, 127 it was not found.",
      .examples = {"covey lock /locks/migrate -- ./migrate-database",
                   "covey lock /locks/digest --timeout 0 -- sh -c 'send-digest $COVEY_LOCK_TOKEN'"},
      .run = [given] { lock(*given); },
  };
}

}  // namespace covey::cli
