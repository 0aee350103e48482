#include "core/runtime/server/server.hpp"

#include <boost/asio/signal_set.hpp>
#include <cstring>
#include <filesystem>
#include <map>

#include "core/admin/monitor/four_letter_words.hpp"
#include "core/base/version.hpp"
#include "core/net/shared_key.hpp"
#include "core/os/posix_disk.hpp"
#include "core/runtime/server/admin_driver.hpp"
#include "core/runtime/server/channels.hpp"
#include "core/runtime/server/control_link.hpp"
#include "core/runtime/server/disk_lanes.hpp"
#include "core/runtime/server/handshakes.hpp"
#include "core/runtime/server/http_server.hpp"
#include "core/runtime/server/listener.hpp"
#include "core/runtime/server/live_server_info.hpp"
#include "core/runtime/server/peers.hpp"
#include "core/server/replication/disk_reserve.hpp"
#include "core/storage/reserve.hpp"

namespace covey::runtime {
namespace {

// A crowd of clients must leave descriptors for peers, and both must leave some for files.
constexpr int kSpareAfterClients = 48;
constexpr int kSpareAfterPeers = 24;

std::optional<net::CertificateTls> client_tls(const config::Config& config) {
  return config.secure_client_port ? std::make_optional<net::CertificateTls>(config.client_tls)
                                   : std::nullopt;
}

// Records the end of the log when it is destroyed, which must be after the disk threads have ended.
class FinalWatermarks {
 public:
  FinalWatermarks(server::Replica& replica, const Logger& logger)
      : replica_(replica), logger_(logger) {}
  FinalWatermarks(const FinalWatermarks&) = delete;
  FinalWatermarks& operator=(const FinalWatermarks&) = delete;

  ~FinalWatermarks() {
    try {
      replica_.shut_down();
    } catch (const std::exception& error) {
      logger_.warning("Did not record the end of the log: {}.", error.what());
    }
  }

 private:
  server::Replica& replica_;
  const Logger& logger_;
};

// Every server of the cluster does this at once, and they trip over each other.
void remove_shared_directory(const std::string& directory) {
  std::error_code error;
  for (int attempt = 0; attempt < 10 && std::filesystem::exists(directory, error); ++attempt) {
    std::filesystem::remove_all(directory, error);
  }
}

}  // namespace

class Server::Impl {
 public:
  Impl(config::Config config, HostOptions host)
      : config_(std::move(config)), host_(std::move(host)) {
    host_.logger.info("Covey {} is server {}, with its data in {}.", covey_version(),
                      raw(config_.options.id), printable(data_disk_->location()));
    if (host_.stops_on_signals) {
      handle_signals();
    }
    listen_for_clients();
    if (config_.is_ensemble()) {
      listen_for_peers();
    }
    subject_.report_backups([this] { return operators_.backups(); });
    // A port that nobody asked for suits only a server with a process, and a host, to itself.
    http_.emplace(loop_, resolver_, config_.http, subject_,
                  /*by_default=*/host_.stops_on_signals && !host_.control_socket);
    if (host_.control_socket) {
      control_.emplace(loop_, channels_, peers_, *host_.control_socket);
    }
  }

  std::string address() const {
    return (client_listener_ ? client_listener_ : secure_listener_)->address();
  }
  std::string bequest() const { return control_ ? control_->bequest() : ""; }

  void run() {
    try {
      loop_.run([this](server::Effects& effects) { perform(effects); });
    } catch (const storage::DiskFull& error) {
      if (storage::reserve_size(*data_disk_) >= server::snapshot_size(replica_.state())) {
        throw Server::RestartableDiskFull(error.what());
      }
      throw;
    }
  }
  void stop() { loop_.stop(); }

 private:
  void handle_signals() {
    signals_.emplace(loop_.io(), SIGTERM, SIGINT);
    for (const int signal : ignored_signals()) {
      signals_->add(signal);
    }
    await_signal();
  }

  void await_signal() {
    signals_->async_wait([this](ErrorCode cancelled, int signal) {
      if (cancelled) {
        return;
      }
      if (signal == SIGTERM || signal == SIGINT) {
        host_.logger.info("Stopping on SIG{}.", sigabbrev_np(signal));
        stop();
      } else {
        host_.logger.info(
            "Ignoring SIG{}. Settings are read only at start, and SIGTERM stops the server.",
            sigabbrev_np(signal));
        await_signal();
      }
    });
  }

  // Either the members in force or zoo.cfg may be out of date, so a caller's attempts are checked
  // against each in turn.
  std::optional<std::string> host_of(ServerId id) {
    std::vector<std::string> hosts;
    for (const protocol::Ensemble& ensemble : {replica_.ensemble(), config_.options.ensemble}) {
      if (const protocol::Member* member = ensemble.find(id)) {
        hosts.push_back(member->quorum.host);
      }
    }
    return hosts.empty() ? std::nullopt : std::optional(hosts[calls_from_[id]++ % hosts.size()]);
  }

  // Null if peers do not authenticate.
  std::unique_ptr<net::PeerTls> peer_tls() {
    if (!config_.is_ensemble() || !config_.peers_authenticate()) {
      return nullptr;
    }
    if (config_.peers_use_certificates) {
      return net::certificate_tls(config_.quorum_tls, config_.options.id,
                                  std::bind_front(&Impl::host_of, this));
    }
    return net::shared_key_tls(net::read_key_file(config_.key_file, host_.logger),
                               config_.options.id);
  }

  void listen_for_clients() {
    if (!config_.tls_only) {
      listen_for_plain_clients();
    }
    if (client_tls_) {
      listen_for_secure_clients();
    }
    if (config_.client_host.empty() && config_.secure_client_host.empty()) {
      host_.logger.info("To accept clients on every interface, set clientPortAddress=0.0.0.0");
    }
  }

  void listen_for_plain_clients() {
    client_listener_.emplace(loop_, resolver_,
                             Listener::Options{.callers = "clients",
                                               .setting = "clientPort and clientPortAddress",
                                               .hosts = config_.client_hosts(),
                                               .port = config_.client_port,
                                               .backlog = config_.listen_backlog,
                                               .port_is_reserved = host_.control_socket.has_value(),
                                               .spare_descriptors = kSpareAfterClients},
                             [this](tcp::socket socket, const tcp::endpoint& caller) {
                               const ConnectionId id = loop_.turn().accept_client(
                                   {caller.address().to_string(), caller.port()});
                               channels_.add_client(id, std::move(socket), nullptr);
                             });
    config_.client_port = client_listener_->port();
  }

  void listen_for_secure_clients() {
    Handshakes& handshakes = handshakes_.emplace(loop_, channels_, *client_tls_, config_.options);
    secure_listener_.emplace(
        loop_, resolver_,
        Listener::Options{.callers = "TLS clients",
                          .setting = "secureClientPort and secureClientPortAddress",
                          .hosts = config_.secure_client_hosts(),
                          .port = config_.secure_client_port.value(),
                          .backlog = config_.listen_backlog,
                          .port_is_reserved = false,
                          .spare_descriptors = kSpareAfterClients},
        std::bind_front(&Handshakes::begin, &handshakes));
    config_.secure_client_port = secure_listener_->port();
  }

  void listen_for_peers() {
    const auto [host, port] = config_.quorum_listener();
    peer_listener_.emplace(
        loop_, resolver_,
        Listener::Options{.callers = "peers",
                          .setting = text("server.{}", raw(config_.options.id)),
                          .hosts = {host},
                          .port = port,
                          .backlog = -1,
                          .port_is_reserved = host_.control_socket.has_value(),
                          .spare_descriptors = kSpareAfterPeers,
                          .has_remote_callers = [this] { return peers_.has_remote_peer(); }},
        std::bind_front(&Peers::admit, &peers_));
  }

  void perform(server::Effects& effects) {
    // The disk is the slowest step of a commit, so it starts first.
    for (server::DiskJob& job : effects.disk_jobs) {
      lanes_.submit(std::move(job));
    }
    for (const auto& [connection, word] : effects.four_letter_words) {
      if (replica_.send_final_response(connection,
                                       admin::answer_four_letter_word(word, subject_))) {
        loop_.request_turn();
      }
    }
    channels_.perform(effects);
    peers_.perform(effects);
    operators_.perform(effects);
    for (const std::uint64_t ticket : effects.synced) {
      if (control_) {
        control_->synced(ticket);
      }
    }
    if (host_.on_serving && replica_.report().mode != server::Mode::not_serving) {
      std::exchange(host_.on_serving, nullptr)();
    }
  }

  // They end in reverse: sockets close first, so that peers and clients move on at once, and the
  // disk threads finish before the replica that they use.
  config::Config config_;
  HostOptions host_;
  std::map<ServerId, std::size_t> calls_from_;
  std::unique_ptr<net::PeerTls> peer_tls_ = peer_tls();
  std::optional<net::CertificateTls> client_tls_ = client_tls(config_);
  std::unique_ptr<storage::Disk> data_disk_ = os::open_disk(config_.data_directory);
  std::unique_ptr<storage::Disk> log_disk_ =
      os::open_other_disk(config_.log_directory, *data_disk_);
  server::Replica replica_{
      config_.options,
      {*data_disk_, log_disk_ ? *log_disk_ : *data_disk_, os::random_bits, host_.logger},
      os::now()};
  FinalWatermarks final_watermarks_{replica_, host_.logger};
  LiveServerInfo subject_{config_, replica_};
  Loop loop_{replica_, host_.logger};
  std::optional<asio::signal_set> signals_;
  DiskLanes lanes_{loop_};
  net::Resolver resolver_{loop_.io()};
  Channels channels_{loop_};
  Peers peers_{loop_, resolver_, channels_, peer_tls_.get()};
  AdminDriver operators_{loop_, channels_, lanes_, *data_disk_, config_};
  std::optional<Handshakes> handshakes_;
  std::optional<Listener> client_listener_;
  std::optional<Listener> secure_listener_;
  std::optional<Listener> peer_listener_;
  std::optional<HttpServer> http_;
  std::optional<ControlLink> control_;
};

Server::Server(config::Config config, HostOptions host)
    : impl_(std::make_unique<Impl>(std::move(config), std::move(host))) {}

Server::~Server() {
  const std::string bequest = impl_->bequest();
  impl_.reset();
  if (!bequest.empty()) {
    remove_shared_directory(bequest);
  }
}

std::string Server::address() const {
  return impl_->address();
}

void Server::run() {
  impl_->run();
}

void Server::stop() {
  impl_->stop();
}

}  // namespace covey::runtime
