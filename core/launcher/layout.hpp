#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "core/launcher/local_cluster.hpp"
#include "core/os/socket.hpp"

namespace covey::launcher {

// A cluster's ports, directories and configuration files.
class Layout {
 public:
  explicit Layout(const ClusterOptions& options);
  ~Layout() { release(); }

  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;

  [[nodiscard]] const std::vector<ServerId>& servers() const { return servers_; }
  // Returns an empty string if the directory is the caller's.
  [[nodiscard]] std::string temporary_directory() const;

  // These throw std::invalid_argument for a server that does not exist.
  void require(ServerId server) const;
  [[nodiscard]] std::string address(ServerId server) const;
  [[nodiscard]] std::string data_directory(ServerId server) const;
  [[nodiscard]] std::string config_path(ServerId server) const;
  [[nodiscard]] std::string log_path(ServerId server) const;

  // Frees the ports and removes a temporary directory. The getters above keep working.
  void release();

 private:
  [[nodiscard]] std::filesystem::path home(ServerId server) const;
  std::uint16_t take_port();
  void write_files(const ClusterOptions& options);

  std::vector<ServerId> servers_;
  std::filesystem::path root_;
  bool owns_root_ = false;
  std::vector<std::uint16_t> client_ports_;
  std::vector<os::ReservedPort> reservations_;
};

}  // namespace covey::launcher
