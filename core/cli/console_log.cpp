#include "core/cli/console_log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <memory>

#include "core/base/ids.hpp"

namespace covey::cli {

Logger console_logger(LogLevel least) {
  static constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info,
                                      spdlog::level::warn, spdlog::level::err};
  const auto console =
      std::make_shared<spdlog::logger>("covey", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  console->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %-7l %v", spdlog::pattern_time_type::utc);
  console->set_level(kLevels.at(raw(least)));
  return Logger([console](LogLevel level, std::string_view line) {
    console->log(kLevels.at(raw(level)), spdlog::string_view_t(line));
  });
}

}  // namespace covey::cli
