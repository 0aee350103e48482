#include "core/cli/support/signal_waiter.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>

namespace covey::cli {

SignalWaiter::SignalWaiter(const std::vector<int>& signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : signals) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) {
      sigaddset(&set, number);
    }
  }
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  signals_ = os::Descriptor(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals_) {
    os::throw_last_error("cannot wait for signals");
  }
}

SignalWaiter::Signal SignalWaiter::wait(std::optional<Milliseconds> timeout) const {
  std::array<pollfd, 2> sources{{{signals_.get(), POLLIN}, {doorbell_.descriptor(), POLLIN}}};
  poll(sources.data(), sources.size(), timeout ? static_cast<int>(timeout->count()) : -1);
  doorbell_.clear();
  signalfd_siginfo signal{};
  if (read(signals_.get(), &signal, sizeof signal) < 0) {
    return {};
  }
  const auto number = static_cast<int>(signal.ssi_signo);
  return {number, signal.ssi_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT)};
}

}  // namespace covey::cli
