#include "core/cli/support/console_log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <utility>

#include "core/base/ids.hpp"
#include "core/base/limits.hpp"
#include "core/cli/support/output.hpp"
#include "core/os/signals.hpp"

namespace covey::cli {
namespace {

struct Style {
  const char* pattern;
  std::string (*message)(LogLevel level, std::string_view line);
};

Style style_of(std::string_view format) {
  if (format == "json") {
    return {R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})",
            [](LogLevel, std::string_view line) { return json_text(Json(line)); }};
  }
  if (format == "journal") {
    return {"%v", [](LogLevel level, std::string_view line) {
              static constexpr std::array kPriorities{7, 6, 4, 3};  // These are syslog's levels.
              return text("<{}>{}", kPriorities.at(raw(level)), one_line(line));
            }};
  }
  return {"%Y-%m-%dT%H:%M:%S.%eZ %-7l %v",
          [](LogLevel, std::string_view line) { return one_line(line); }};
}

struct LogLine {
  LogLevel level;
  std::string message;
  spdlog::log_clock::time_point time = spdlog::log_clock::now();

  [[nodiscard]] std::size_t bytes() const { return sizeof(LogLine) + message.size(); }
};

class Console {
 public:
  explicit Console(std::string_view format) : style_(style_of(format)) {
    output_->set_pattern(style_.pattern, spdlog::pattern_time_type::utc);
    output_->set_level(spdlog::level::debug);
  }

  void write(const LogLine& line) const {
    static constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info,
                                        spdlog::level::warn, spdlog::level::err};
    output_->log(line.time, {}, kLevels.at(raw(line.level)),
                 spdlog::string_view_t(style_.message(line.level, line.message)));
  }

 private:
  Style style_;
  std::shared_ptr<spdlog::logger> output_ =
      std::make_shared<spdlog::logger>("covey", std::make_shared<spdlog::sinks::stderr_sink_mt>());
};

}  // namespace

Logger console_logger(LogLevel least, std::string_view format) {
  return Logger([console = Console(format), least](LogLevel level, std::string_view line) {
    if (level >= least) {
      console.write({level, std::string(line)});
    }
  });
}

// The queue of spdlog's own asynchronous logger takes all its memory at the start, and limits the
// number of lines but not their size.
class BackgroundLog::Queue {
 public:
  void push(LogLine line) {
    const std::scoped_lock lock(mutex_);
    bytes_ += line.bytes();
    lines_.push_back(std::move(line));
    for (; bytes_ > kMaxBytes && lines_.size() > 1; ++dropped_) {
      pop();
    }
    changed_.notify_all();
  }

  // Returns once `stop` has been requested and no line is left.
  void write_to(const Console& console, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [this] { return !lines_.empty(); })) {
      const LogLine line = pop();
      const std::size_t dropped = std::exchange(dropped_, 0);
      is_writing_ = true;
      lock.unlock();
      if (dropped > 0) {
        console.write(
            {LogLevel::warning,
             text("Dropped {} lines of this log, because standard error was too slow.", dropped),
             line.time});
      }
      console.write(line);
      lock.lock();
      is_writing_ = false;
      changed_.notify_all();
    }
  }

  // std::terminate() runs no destructors, so its handler gives the writer a moment to finish.
  static void flush_on_terminate(const std::shared_ptr<Queue>& queue) {
    static std::weak_ptr<Queue> current;
    current = queue;
    static const std::terminate_handler previous = std::set_terminate([] {
      if (const auto alive = current.lock()) {
        std::unique_lock lock(alive->mutex_);
        alive->changed_.wait_for(lock, std::chrono::seconds{1},
                                 [&] { return alive->lines_.empty() && !alive->is_writing_; });
      }
      previous();
    });
  }

 private:
  static constexpr std::size_t kMaxBytes = 4 * kMiB;

  LogLine pop() {
    LogLine line = std::move(lines_.front());
    lines_.pop_front();
    bytes_ -= line.bytes();
    return line;
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<LogLine> lines_;
  std::size_t bytes_ = 0;
  std::size_t dropped_ = 0;
  bool is_writing_ = false;
};

BackgroundLog::BackgroundLog(LogLevel least, std::string_view format)
    : least_(least),
      queue_(std::make_shared<Queue>()),
      writer_(os::start_thread_without_signals(
          [queue = queue_, console = Console(format)](const std::stop_token& stop) {
            queue->write_to(console, stop);
          })) {
  Queue::flush_on_terminate(queue_);
}

Logger BackgroundLog::logger() const {
  return Logger([queue = queue_, least = least_](LogLevel level, std::string_view line) {
    if (level >= least) {
      queue->push({level, std::string(line)});
    }
  });
}

}  // namespace covey::cli
