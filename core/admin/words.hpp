#pragma once

// The four-letter words. Other people's tools parse these answers, so their shapes are ZooKeeper's.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/time.hpp"
#include "core/config/config.hpp"
#include "core/server/report.hpp"

namespace covey::admin {

struct Platform {
  std::string host_name;
  std::string os_name;
  std::string os_version;
  std::string architecture;
};

// What a server can be asked. A word asks only for what it prints, so `ruok` costs nothing.
class Subject {
 public:
  virtual ~Subject() = default;

  [[nodiscard]] virtual const config::Config& config() const = 0;
  [[nodiscard]] virtual server::Report report() const = 0;
  [[nodiscard]] virtual wire::Ensemble ensemble() const = 0;  // The members in force.
  [[nodiscard]] virtual std::vector<server::ConnectionReport> connections() const = 0;
  [[nodiscard]] virtual std::vector<server::WatchReport> watches() const = 0;
  [[nodiscard]] virtual std::vector<server::SessionReport> sessions() const = 0;
  [[nodiscard]] virtual Duration uptime() const = 0;
  [[nodiscard]] virtual Platform platform() const = 0;
  [[nodiscard]] virtual std::size_t open_descriptors() const = 0;
  [[nodiscard]] virtual std::size_t descriptor_limit() const = 0;
  [[nodiscard]] virtual std::uint64_t directory_bytes(const std::string& directory) const = 0;

  virtual void reset_server_traffic() = 0;
  virtual void reset_connection_traffic() = 0;
};

// Empty for a word that ZooKeeper does not know either.
std::string answer_word(std::string_view word, Subject& subject);

}  // namespace covey::admin
