#include "core/runtime/server/peers.hpp"

#include "core/base/text.hpp"
#include "core/config/member.hpp"

namespace covey::runtime {

Peers::Peers(Loop& loop, Resolver& resolver, Channels& channels, PeerTls* tls)
    : loop_(loop), resolver_(resolver), channels_(channels), tls_(tls) {}

void Peers::admit(tcp::socket socket, const tcp::endpoint& caller) {
  if (may_talk_to(caller.address())) {
    channels_.add_peer(loop_.turn().accept_peer(), std::move(socket),
                       tls_ != nullptr ? tls_->accept() : nullptr, kNoServer);
  }
}

void Peers::perform(const server::Effects& effects) {
  for (const auto& [id, peer, address] : effects.dials) {
    begin(id, attempts_.emplace(id, Attempt{peer, address, tcp::socket(loop_.io())}).first->second);
  }
  for (const ConnectionId id : effects.closed) {
    attempts_.erase(id);
  }
}

void Peers::resume_dials() {
  for (auto& [id, attempt] : attempts_) {
    if (attempt.held) {
      begin(id, attempt);
    }
  }
}

void Peers::begin(ConnectionId id, Attempt& attempt) {
  attempt.held = channels_.is_cut_from(attempt.peer);
  if (!attempt.held) {
    resolver_.resolve(config::dialled_host(attempt.address.host),
                      [this, id](const Addresses& addresses) { connect(id, addresses); });
  }
}

void Peers::connect(ConnectionId id, const Addresses& addresses) {
  const auto found = attempts_.find(id);
  if (found == attempts_.end()) {
    return;
  }
  Attempt& attempt = found->second;
  const auto& [host, port] = attempt.address;
  if (addresses.empty()) {
    loop_.warn_sparingly(
        text("Cannot resolve {}, the host of server {}. Still trying.", host, raw(attempt.peer)));
    finish(id, false);
    return;
  }
  const tcp::endpoint endpoint(addresses[dial_counts_[attempt.peer]++ % addresses.size()], port);
  attempt.socket = adopt_socket(loop_, new_socket(endpoint.protocol()), endpoint.protocol());
  if (!attempt.socket.is_open() || !may_talk_to(endpoint.address())) {
    finish(id, false);
    return;
  }
  attempt.socket.async_connect(endpoint, [this, id, endpoint](ErrorCode error) {
    if (error) {
      loop_.logger().debug("Cannot connect to {}: {}.", to_string(endpoint), error.message());
    }
    finish(id, !error);
  });
}

void Peers::finish(ConnectionId id, bool connected) {
  const auto finished = attempts_.extract(id);
  if (finished.empty()) {
    return;
  }
  if (!connected) {
    loop_.turn().disconnected(id);
    return;
  }
  Attempt& attempt = finished.mapped();
  loop_.turn().connected(id);
  channels_.add_peer(id, std::move(attempt.socket),
                     tls_ != nullptr ? tls_->dial(attempt.peer, attempt.address.host) : nullptr,
                     attempt.peer);
}

bool Peers::may_talk_to(const asio::ip::address& address) {
  if (tls_ != nullptr || address.is_loopback()) {
    return true;
  }
  loop_.warn_sparingly(
      text("Refusing a peer at {}: beyond loopback, servers need quorum.keyFile or sslQuorum.",
           address.to_string()));
  return false;
}

}  // namespace covey::runtime
