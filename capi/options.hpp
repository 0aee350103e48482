#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "capi/queue.hpp"
#include "core/base/logger.hpp"
#include "core/client/options.hpp"
#include "core/config/source.hpp"

namespace covey::net {
class CertificateTls;
}

struct covey_options {
  std::map<std::string, std::string, std::less<>> named;
  std::vector<covey::client::Credential> credentials;
  std::optional<std::vector<covey::client::Acl>> default_acl;
  std::vector<covey::config::Setting> settings;
  covey::Logger logger;
};

namespace covey::capi {

// Returns a copy of the options, or the defaults for NULL.
covey_options copy_of(const covey_options* options);

// Reads named options into the fields that hold their defaults. A bad value throws an ApiError.
class OptionReader {
 public:
  explicit OptionReader(const covey_options& options) : unread_(options.named) {}

  void read(std::string_view name, std::string& value);
  void read(std::string_view name, bool& value);
  void read(std::string_view name, std::size_t& value);
  void read(std::string_view name, Milliseconds& value);
  void reject_unread() const;

 private:
  std::optional<std::string> take(std::string_view name);

  std::map<std::string, std::string, std::less<>> unread_;
  std::string known_;
};

struct ClientSettings {
  client::Options options;
  std::shared_ptr<const net::CertificateTls> tls;  // Plain connections have none.
  Milliseconds close_timeout;
};

// Reads the arguments of covey_client_open. A bad one throws an ApiError.
ClientSettings read_client_settings(std::string_view servers, const covey_options& given);

}  // namespace covey::capi
