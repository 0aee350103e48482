#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/logger.hpp"
#include "core/base/time.hpp"
#include "core/config/member.hpp"
#include "core/config/source.hpp"
#include "core/server/options.hpp"

namespace covey::config {

inline constexpr std::uint16_t kDefaultClientPort = 2181;

// A server's settings, checked and with the defaults filled in.
struct Config {
  server::Options options;
  std::vector<Member> members;  // Ascending. Empty if there is no server.N line.

  std::string data_directory;
  std::string log_directory;

  std::uint16_t client_port = kDefaultClientPort;  // 0 picks a free one.
  std::string client_host;                         // Empty if none is given: see client_hosts().
  int listen_backlog = -1;                         // The system's, unless positive.

  std::string key_file;  // Empty if peers do not authenticate, and so stay on loopback.
  bool quorum_listens_everywhere = false;

  std::vector<std::string> allowed_words;  // Four-letter words, or "*".
  LogLevel log_level = LogLevel::info;

  Milliseconds tick_time{3000};
  // Only reported: electionTimeoutMs does their work.
  std::int64_t init_limit = 10;
  std::int64_t sync_limit = 5;

  [[nodiscard]] bool is_ensemble() const { return members.size() > 1; }
  // Needs a server.N line with that id.
  [[nodiscard]] const Member& member(ServerId id) const;
  // Where to listen for clients, and for the peers of an ensemble.
  [[nodiscard]] std::vector<std::string> client_hosts() const;
  [[nodiscard]] Endpoint quorum_listener() const;
};

// Reads zoo.cfg, its dynamic file and myid. Throws ConfigError, and logs the settings it ignores.
Config load(const Source& source, const Logger& logger);

}  // namespace covey::config
