// `covey lock` is two processes, so that either can stop the command if the other is killed:
//
//   front     The one that was started. It passes signals down and the exit status up.
//   holder    Its child, which holds the lock and runs the command.

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <mutex>
#include <tuple>

#include "core/cli/commands/commands.hpp"
#include "core/cli/support/connection.hpp"
#include "core/cli/support/exit.hpp"
#include "core/cli/support/process_tree.hpp"
#include "core/cli/support/signal_waiter.hpp"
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

SignalWaiter make_alarm() {
  return SignalWaiter({SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2});
}

// The terminal has already sent the keyboard's signals to all of the job.
void forward(const SignalWaiter::Signal& signal, const ProcessTree& family) {
  if (signal.number != 0 && signal.number != SIGCHLD && !signal.from_keyboard) {
    family.signal_child(signal.number);
  }
}

int exit_status_of(int wait_status) {
  return WIFSIGNALED(wait_status) ? kSignalledStatus + WTERMSIG(wait_status)
                                  : WEXITSTATUS(wait_status);
}

// A holder that stopped with its job would lose the lock, and not be there to end the command.
void refuse_to_be_suspended() {
  sigset_t stops;
  sigemptyset(&stops);
  for (const int number : {SIGTSTP, SIGTTIN, SIGTTOU}) {
    sigaddset(&stops, number);
  }
  pthread_sigmask(SIG_BLOCK, &stops, nullptr);
}

class Holder {
 public:
  Holder(const LockArguments& given, ConnectOptions route, pid_t front)
      : given_(given),
        front_(front),
        connection_(std::move(route), std::bind_front(&Holder::on_failure, this)) {}

  // Returns the command's exit status. The lock goes with the session, at this object's end.
  int run(const sigset_t& blocked_at_start) {
    connection_.start(std::bind_front(&Holder::ask, this));
    if (const int signal = wait_for_lock(); signal != 0) {
      return kSignalledStatus + signal;
    }
    const News granted = news();
    refuse_to_be_suspended();
    family_.start_program(given_.command,
                          {{"COVEY_LOCK_TOKEN", text("{}", granted.hold->token)},
                           {"COVEY_LOCK_NODE", granted.hold->node}},
                          blocked_at_start);
    // Out of the job, this process outlives a SIGKILL to all of it, and keeps the lock past Ctrl-Z.
    setpgid(0, 0);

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

  [[nodiscard]] bool orphaned() const { return getppid() != front_; }

  const LockArguments& given_;
  pid_t front_;
  ProcessTree family_;
  SignalWaiter alarm_ = make_alarm();
  std::mutex mutex_;
  News news_;
  recipes::RecipeId recipe_{};
  BlockingClient connection_;  // Last, because its callbacks use the rest.
};

int attend_to_holder(ProcessTree& family, const SignalWaiter& alarm, Milliseconds grace) {
  bool interrupted = false;
  while (!family.child_status()) {
    const SignalWaiter::Signal signal = alarm.wait();
    interrupted = interrupted || (signal.number == SIGINT && signal.from_keyboard);
    forward(signal, family);
  }
  const int status = family.child_status().value();
  if (WIFSIGNALED(status)) {
    family.stop(grace);
    throw Failure(ExitCode::lock_lost,
                  text("the process that held the lock was killed by signal {}", WTERMSIG(status)));
  }
  if (interrupted && WEXITSTATUS(status) == kSignalledStatus + SIGINT) {
    // A shell script stops at Ctrl-C only if its child dies of it.
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
    std::ignore = std::raise(SIGINT);
  }
  return WEXITSTATUS(status);
}

int run_locked(const LockArguments& given) {
  ConnectOptions route = connect_options_of(given.connection);
  route.options.session_timeout = given.session_timeout;
  sigset_t blocked_at_start;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked_at_start);

  const pid_t front = getpid();
  ProcessTree family;
  const SignalWaiter alarm = make_alarm();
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
