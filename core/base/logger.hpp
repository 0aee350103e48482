#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

#include "core/base/text.hpp"

namespace covey {

enum class LogLevel : std::uint8_t { debug, info, warning, error };

// Passes log lines to a sink that the driver supplies. A Logger without a sink is silent.
class Logger {
 public:
  using Sink = std::function<void(LogLevel, std::string_view line)>;

  Logger() = default;
  explicit Logger(Sink sink) : sink_(std::move(sink)) {}

  template <typename... Arguments>
  void debug(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
    write(LogLevel::debug, format, fmt::make_format_args(arguments...));
  }
  template <typename... Arguments>
  void info(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
    write(LogLevel::info, format, fmt::make_format_args(arguments...));
  }
  template <typename... Arguments>
  void warning(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
    write(LogLevel::warning, format, fmt::make_format_args(arguments...));
  }
  template <typename... Arguments>
  void error(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
    write(LogLevel::error, format, fmt::make_format_args(arguments...));
  }

 private:
  void write(LogLevel level, fmt::string_view format, fmt::format_args arguments) const {
    if (sink_) {
      sink_(level, text_from(format, arguments));
    }
  }

  Sink sink_;
};

}  // namespace covey
