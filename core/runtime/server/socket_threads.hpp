#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "core/base/work.hpp"

namespace covey::runtime {

// Threads that help the loop to read or write a batch of sockets. They run only while the loop is
// inside run(), so a job may use whatever belongs to the loop, as long as no other job does. A
// thread starts when it is first needed.
class SocketThreads {
 public:
  struct Options {
    std::size_t threads = 0;
    // The threads run every job, however small the batch, and the loop runs none.
    bool is_forced = false;

    // Takes the number from COVEY_FORCE_SOCKET_THREADS, or else from the setting, or else from the
    // number of processors. Throws config::ConfigError.
    static Options choose(std::optional<std::size_t> setting);
  };
  using Job = std::function<void(std::size_t index)>;

  explicit SocketThreads(Options options) : options_(options) {}
  ~SocketThreads();

  // Calls `job` once with each index below `count`, and returns when all calls have. `work` is an
  // estimate for all of them, which decides how many threads are woken. A job's exception is passed
  // on.
  void run(std::size_t count, Work work, const Job& job);

  [[nodiscard]] std::size_t started() const { return threads_.size(); }

 private:
  // Returns how many of the wanted threads exist.
  std::size_t start(std::size_t wanted);
  void help();
  void run_jobs();
  void await_threads();

  Options options_;

  std::mutex mutex_;
  std::condition_variable has_vacancy_;
  std::condition_variable is_finished_;
  // These change only under the mutex, and the first two only while no thread is active.
  const Job* job_ = nullptr;
  std::size_t count_ = 0;
  std::size_t vacancies_ = 0;  // This many more threads may join the batch.
  std::atomic<std::size_t> active_ = 0;
  std::exception_ptr failure_;
  bool is_stopping_ = false;

  std::atomic<std::size_t> next_index_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace covey::runtime
