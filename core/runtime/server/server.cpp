#include "core/runtime/server/server.hpp"

#include <optional>

#include "core/base/version.hpp"
#include "core/net/certificates.hpp"
#include "core/net/listener.hpp"
#include "core/net/shared_key.hpp"
#include "core/os/posix_disk.hpp"
#include "core/runtime/server/admin_driver.hpp"
#include "core/runtime/server/channels.hpp"
#include "core/runtime/server/disk_lanes.hpp"
#include "core/runtime/server/handshakes.hpp"
#include "core/runtime/server/http_server.hpp"
#include "core/runtime/server/live_server_info.hpp"
#include "core/runtime/server/peers.hpp"
#include "core/server/replication/disk_reserve.hpp"
#include "core/storage/reserve.hpp"

namespace covey::runtime {
namespace {

// Clients must leave descriptors for peers, and both must leave some for files.
constexpr int kSpareAfterClients = 48;
constexpr int kSpareAfterPeers = 24;

std::optional<net::CertificateTls> client_tls(const config::Config& config) {
  return config.secure_client_port ? std::make_optional<net::CertificateTls>(config.client_tls)
                                   : std::nullopt;
}

// Records the end of the log when it is destroyed, which must be after the disk threads have ended.
struct FinalWatermarks {
  ~FinalWatermarks() {
    try {
      replica.shut_down();
    } catch (const std::exception& error) {
      logger.warning("Did not record the end of the log: {}.", error.what());
    }
  }

  server::Replica& replica;
  const Logger& logger;
};

}  // namespace

class Server::Impl {
 public:
  Impl(config::Config config, HostOptions host)
      : config_(std::move(config)), host_(std::move(host)) {
    host_.logger.info("Covey {} is server {}, with its data in {}.", covey_version(),
                      raw(config_.options.id), printable(data_disk_->location()));
    if (!config_.is_ensemble()) {
      host_.logger.info("It runs standalone, and is not a member of an ensemble.");
    }
    if (host_.stops_on_signals) {
      os::Signals signals = ignored_signals();
      signals.insert(signals.end(), {SIGTERM, SIGINT});
      loop_.on_signals(signals, std::bind_front(&Impl::handle_signal, this));
    }
    listen_for_clients();
    if (config_.is_ensemble()) {
      listen_for_peers();
    }
    // The default admin port suits only a server that has a process, and a host, to itself.
    http_.emplace(loop_, admin_scheduler_, info_,
                  /*by_default=*/host_.stops_on_signals && !is_launched());
    info_.set_admin_port(http_->admin_port());
    if (is_launched()) {
      decorator_ = host_.connect_launcher(loop_);
      channels_.decorate(*decorator_);
    }
  }

  std::string address() const {
    return (client_listener_ ? client_listener_ : secure_listener_)->address();
  }

  void run() {
    try {
      loop_.run([this] { channels_.read(); },
                [this](server::Effects& effects) { perform(effects); });
    } catch (const storage::DiskFull& error) {
      if (storage::reserve_size(*data_disk_) >= server::snapshot_size(replica_.state())) {
        throw Server::RestartableDiskFull(error.what());
      }
      throw;
    }
  }
  void stop() { loop_.stop(); }

 private:
  bool is_launched() const { return host_.connect_launcher != nullptr; }

  void handle_signal(int signal) {
    if (signal == SIGTERM || signal == SIGINT) {
      host_.logger.info("Stopping on {}.", os::signal_name(signal));
      stop();
    } else {
      host_.logger.info(
          "Ignoring {}. Settings are read only at start, and SIGTERM stops the server.",
          os::signal_name(signal));
    }
  }

  // Returns the hosts that peers' certificates must name. Either the members in force or zoo.cfg
  // may be out of date, so both count.
  net::PeerHosts peer_hosts() const {
    net::PeerHosts hosts;
    for (const protocol::Ensemble& ensemble : {replica_.ensemble(), config_.options.ensemble}) {
      for (const protocol::Member& member : ensemble.members) {
        hosts[member.id].push_back(member.quorum.host);
      }
    }
    return hosts;
  }

  // Returns null if peers do not authenticate.
  std::unique_ptr<net::PeerTls> peer_tls() {
    if (!config_.is_ensemble() || !config_.peers_authenticate()) {
      return nullptr;
    }
    if (config_.peers_use_certificates) {
      return net::certificate_tls(config_.quorum_tls, config_.options.id,
                                  std::bind_front(&Impl::peer_hosts, this));
    }
    return net::shared_key_tls(net::read_key_file(config_.key_file, host_.logger),
                               config_.options.id);
  }

  void listen_for_clients() {
    server::ClientPorts ports{};
    if (!config_.tls_only) {
      const net::Listener::Options options{.callers = "clients",
                                           .setting = "clientPort and clientPortAddress",
                                           .hosts = config_.client_hosts(),
                                           .port = config_.client_port,
                                           .spare_descriptors = kSpareAfterClients,
                                           .backlog = config_.listen_backlog,
                                           .port_is_reserved = is_launched()};
      const auto accept = [this](net::Stream stream, const net::tcp::endpoint& caller) {
        channels_.accept(std::move(stream), caller, /*is_peer=*/false);
      };
      ports.plain = client_listener_.emplace(loop_, options, accept).port();
    }
    if (client_tls_) {
      const net::Listener::Options options{
          .callers = "TLS clients",
          .setting = "secureClientPort and secureClientPortAddress",
          .hosts = config_.secure_client_hosts(),
          .port = config_.secure_client_port.value(),
          .spare_descriptors = kSpareAfterClients,
          .backlog = config_.listen_backlog};
      const auto accept = [this](net::Stream stream, const net::tcp::endpoint& caller) {
        client_handshakes_.begin(std::move(stream), caller);
      };
      ports.secure = secure_listener_.emplace(loop_, options, accept).port();
    }
    replica_.set_client_ports(ports);
    if (config_.client_host.empty() && config_.secure_client_host.empty()) {
      host_.logger.info(
          "To accept clients on every interface, set clientPortAddress=0.0.0.0, or :: to add IPv6");
    }
  }

  void listen_for_peers() {
    const auto [host, port] = config_.quorum_listener();
    peer_listener_.emplace(
        loop_,
        net::Listener::Options{.callers = "peers",
                               .setting = text("server.{}", raw(config_.options.id)),
                               .hosts = {host},
                               .port = port,
                               .spare_descriptors = kSpareAfterPeers,
                               .port_is_reserved = is_launched(),
                               .has_remote_callers = [this] { return peers_.has_remote_peer(); }},
        std::bind_front(&Peers::accept, &peers_));
  }

  void perform(server::Effects& effects) {
    // The disk is the slowest step of a commit, so it starts first.
    for (server::DiskJob& job : effects.disk_jobs) {
      lanes_.submit(std::move(job));
    }
    if (decorator_) {
      decorator_->rewrite(effects);
    }
    channels_.perform(effects);
    peers_.perform(effects);
    admin_.perform(effects);
    if (host_.on_serving && replica_.report().mode != server::Mode::not_serving) {
      std::exchange(host_.on_serving, nullptr)();
    }
  }

  // The members are destroyed in reverse order. Sockets close first, so that peers and clients move
  // on at once. The disk threads finish before the replica that they use.
  const config::Config config_;
  HostOptions host_;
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
  LiveServerInfo info_{config_, replica_, [this] { return admin_.backups(); }};
  Loop loop_{replica_, host_.logger};
  DiskLanes lanes_{loop_};
  Channels channels_{loop_, config_.options,
                     SocketThreads::Options::choose(config_.socket_threads)};
  Peers peers_{loop_, channels_, config_.options, peer_tls_.get()};
  AdminScheduler admin_scheduler_{loop_};
  AdminDriver admin_{loop_, channels_, lanes_, *data_disk_, admin_scheduler_, info_};
  Handshakes client_handshakes_{loop_, channels_, config_.options, /*for_peers=*/false,
                                [this] { return client_tls_.value().accept(); }};
  std::optional<net::Listener> client_listener_;
  std::optional<net::Listener> secure_listener_;
  std::optional<net::Listener> peer_listener_;
  std::optional<HttpServer> http_;
  std::unique_ptr<ReplicaDecorator> decorator_;
};

Server::Server(config::Config config, HostOptions host)
    : impl_(std::make_unique<Impl>(std::move(config), std::move(host))) {}

Server::~Server() = default;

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
