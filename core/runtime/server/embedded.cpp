#include "core/runtime/server/embedded.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "core/os/signals.hpp"
#include "core/runtime/server/server.hpp"

namespace covey::runtime {

class EmbeddedServer::State {
 public:
  State(const config::Source& source, const Logger& logger) {
    config::Config config = config::load(source, logger);
    Server::HostOptions host{.logger = at_least(config.log_level, logger), .on_serving = [this] {
                               const std::scoped_lock lock(mutex_);
                               has_served_ = true;
                               changed_.notify_all();
                             }};
    server_ = std::make_unique<Server>(std::move(config), std::move(host));
    address_ = server_->address();
    thread_ = os::start_thread_without_signals([this] { run(); });
  }

  const std::string& address() const { return address_; }

  bool wait_until_serving(Duration timeout) {
    const auto lock = wait(timeout, [this] { return has_served_ || stopped_; });
    if (stopped_) {
      throw std::runtime_error("the server has been stopped");
    }
    return has_served_;
  }

  bool wait_until_stopped(Duration timeout) {
    const auto lock = wait(timeout, [this] { return stopped_; });
    return stopped_;
  }

  void stop() {
    std::unique_lock lock(mutex_);
    if (server_) {
      server_->stop();
    }
    changed_.wait(lock, [this] { return stopped_; });
  }

 private:
  static Logger at_least(LogLevel least, const Logger& logger) {
    return Logger([least, logger](LogLevel level, std::string_view line) {
      if (level < least) {
        return;
      }
      switch (level) {
        case LogLevel::debug: logger.debug("{}", line); break;
        case LogLevel::info: logger.info("{}", line); break;
        case LogLevel::warning: logger.warning("{}", line); break;
        case LogLevel::error: logger.error("{}", line); break;
      }
    });
  }

  void run() {
    std::exception_ptr failure;
    try {
      server_->run();
    } catch (...) {
      failure = std::current_exception();
    }
    std::unique_lock lock(mutex_);
    std::unique_ptr<Server> ending = std::move(server_);
    lock.unlock();
    ending.reset();
    lock.lock();
    failure_ = failure;
    stopped_ = true;
    changed_.notify_all();
  }

  std::unique_lock<std::mutex> wait(Duration timeout, const std::function<bool()>& done) {
    constexpr Duration kLongestWait = std::chrono::years{100};  // More would overflow the clock.
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::min(timeout, kLongestWait), done);
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    return lock;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  bool has_served_ = false;
  bool stopped_ = false;
  std::exception_ptr failure_;
  std::unique_ptr<Server> server_;
  std::string address_;
  std::jthread thread_;
};

EmbeddedServer::EmbeddedServer(const config::Source& source, const Logger& logger)
    : state_(std::make_unique<State>(source, logger)) {}

EmbeddedServer::~EmbeddedServer() {
  stop();
}

const std::string& EmbeddedServer::address() const {
  return state_->address();
}

bool EmbeddedServer::wait_until_serving(Duration timeout) {
  return state_->wait_until_serving(timeout);
}

bool EmbeddedServer::wait_until_stopped(Duration timeout) {
  return state_->wait_until_stopped(timeout);
}

void EmbeddedServer::stop() {
  state_->stop();
}

}  // namespace covey::runtime
