#pragma once

#include "core/admin/words.hpp"
#include "core/runtime/system.hpp"
#include "core/server/replica.hpp"

namespace covey::runtime {

// Answers the four-letter words' questions from a running server and its machine.
class LiveSubject final : public admin::Subject {
 public:
  LiveSubject(const config::Config& config, server::Replica& replica)
      : config_(config), replica_(replica) {}

  const config::Config& config() const override { return config_; }
  server::Report report() const override { return replica_.report(); }
  wire::Ensemble ensemble() const override { return replica_.ensemble(); }
  std::vector<server::ConnectionReport> connections() const override {
    return replica_.connections();
  }
  std::vector<server::WatchReport> watches() const override { return replica_.watches(); }
  std::vector<server::SessionReport> sessions() const override { return replica_.sessions(); }
  void reset_server_traffic() override { replica_.reset_server_traffic(); }
  void reset_connection_traffic() override { replica_.reset_connection_traffic(); }
  Duration uptime() const override { return now() - started_; }
  admin::Platform platform() const override;
  std::size_t open_descriptors() const override;
  std::size_t descriptor_limit() const override;
  std::uint64_t directory_bytes(const std::string& directory) const override;

 private:
  const config::Config& config_;
  server::Replica& replica_;
  Instant started_ = now();
};

}  // namespace covey::runtime
