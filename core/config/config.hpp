#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/logger.hpp"
#include "core/base/time.hpp"
#include "core/config/member.hpp"
#include "core/config/source.hpp"
#include "core/config/tls.hpp"
#include "core/server/options.hpp"

namespace covey::config {

inline constexpr std::uint16_t kDefaultClientPort = 2181;

// The admin port, and a second port for metrics alone. Whatever is empty was not given.
struct Http {
  std::optional<bool> enabled;
  std::optional<std::uint16_t> port;  // 0 picks a free one.
  std::string host;
  std::string command_url = "/commands";  // With no slash at its end.

  std::string metrics_provider;  // A Java class.
  std::optional<std::uint16_t> metrics_port;
  std::string metrics_host;

  std::optional<std::uint16_t> opened_port;  // The server fills this in.
};

// A server's settings, checked and with the defaults filled in.
struct Config {
  server::Options options;
  std::vector<Member> members;  // Ascending. Empty if there is no server.N line.

  std::string data_directory;
  std::string log_directory;

  std::string backup_directory;  // Empty if no backups are scheduled.
  Milliseconds backup_interval = std::chrono::hours{1};
  std::size_t backups_kept = 24;

  bool standalone_enabled = true;  // If not, one server line is an ensemble of one.

  std::uint16_t client_port = kDefaultClientPort;  // 0 picks a free one.
  bool tls_only = false;                           // Then client_port stays closed.
  std::string client_host;                         // Empty if none is given: see client_hosts().
  int listen_backlog = -1;                         // The system's, unless positive.

  std::optional<std::uint16_t> secure_client_port;
  std::string secure_client_host;
  Tls client_tls = tls_settings("ssl");

  std::string jaas_section = "Server";
  std::vector<std::string> enforced_schemes;  // Required only if enforce.auth.enabled says so.

  // With neither a key nor certificates, peers stay on loopback.
  std::string key_file;
  bool peers_use_certificates = false;
  Tls quorum_tls = tls_settings("ssl.quorum");
  bool quorum_listens_everywhere = false;

  Http http;
  std::vector<std::string> allowed_words;  // Four-letter words, or "*".
  LogLevel log_level = LogLevel::info;

  Milliseconds tick_time{3000};
  // Only reported: electionTimeoutMs does their work.
  std::int64_t init_limit = 10;
  std::int64_t sync_limit = 5;

  [[nodiscard]] bool is_ensemble() const { return members.size() > (standalone_enabled ? 1U : 0U); }
  [[nodiscard]] bool peers_authenticate() const {
    return peers_use_certificates || !key_file.empty();
  }
  // Needs a server.N line with that id.
  [[nodiscard]] const Member& member(ServerId id) const;
  // Where to listen for clients, and for the peers of an ensemble.
  [[nodiscard]] std::vector<std::string> client_hosts() const;
  [[nodiscard]] std::vector<std::string> secure_client_hosts() const;
  [[nodiscard]] Endpoint quorum_listener() const;
};

// Reads zoo.cfg, the text files that it names, and myid. Throws ConfigError, and logs the settings
// that it ignores.
Config load(const Source& source, const Logger& logger);

}  // namespace covey::config
