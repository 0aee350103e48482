#include "core/cli/support/console_log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <memory>

#include "core/base/ids.hpp"
#include "core/cli/support/output.hpp"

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

}  // namespace

Logger console_logger(LogLevel least, std::string_view format) {
  static constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info,
                                      spdlog::level::warn, spdlog::level::err};
  const Style style = style_of(format);
  const auto console =
      std::make_shared<spdlog::logger>("covey", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  console->set_pattern(style.pattern, spdlog::pattern_time_type::utc);
  console->set_level(spdlog::level::debug);
  return Logger([console, least, style](LogLevel level, std::string_view line) {
    if (level >= least) {
      console->log(kLevels.at(raw(level)), spdlog::string_view_t(style.message(level, line)));
    }
  });
}

}  // namespace covey::cli
