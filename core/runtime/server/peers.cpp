#include "core/runtime/server/peers.hpp"

#include "core/base/text.hpp"
#include "core/config/member.hpp"
#include "core/os/system.hpp"

namespace covey::runtime {
namespace {

// Members start a few seconds apart, and a restart takes as long, so earlier failures are normal.
constexpr std::chrono::seconds kFirstWarningDelay{5};
constexpr std::chrono::seconds kWarningInterval{60};

}  // namespace

Peers::Peers(Loop& loop, net::Resolver& resolver, Channels& channels, net::PeerTls* tls)
    : loop_(loop), resolver_(resolver), channels_(channels), tls_(tls) {}

void Peers::admit(tcp::socket socket, const tcp::endpoint& caller) {
  if (may_talk_to(caller.address())) {
    channels_.add_peer(loop_.turn().accept_peer(), std::move(socket),
                       tls_ != nullptr ? tls_->accept() : nullptr, kNoServer);
  }
}

void Peers::perform(const server::Effects& effects) {
  if (!attempts_.empty() || !failures_.empty()) {
    forget_linked_peers();
  }
  for (const server::Dial& dial : effects.dials) {
    const auto added =
        attempts_.emplace(dial.connection, Attempt{dial, tcp::socket(loop_.io()), os::now()});
    begin(dial.connection, added.first->second);
  }
  for (const ConnectionId id : effects.closed) {
    if (const auto closed = attempts_.extract(id)) {
      report_failure(closed.mapped());
    }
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
  attempt.held = channels_.is_cut_from(attempt.dial.peer);
  attempt.error = attempt.held ? "the launcher has cut the link" : "the DNS look-up timed out";
  if (!attempt.held) {
    resolver_.resolve(
        net::pin_localhost(config::dialled_host(attempt.dial.address.host)),
        [this, id](const net::Resolver::Answer& answer) { connect(id, answer.addresses); });
  }
}

void Peers::connect(ConnectionId id, const net::Addresses& addresses) {
  const auto found = attempts_.find(id);
  if (found == attempts_.end()) {
    return;
  }
  Attempt& attempt = found->second;
  if (addresses.empty()) {
    fail(attempt, "the name does not resolve");
    return;
  }
  const tcp::endpoint endpoint(addresses[dial_counts_[attempt.dial.peer]++ % addresses.size()],
                               attempt.dial.address.port);
  attempt.resolved = endpoint.address().to_string();
  has_remote_peer_ = has_remote_peer_ || !endpoint.address().is_loopback();
  if (!may_talk_to(endpoint.address())) {
    fail(attempt, "it is beyond loopback, and this server has no key or certificate");
    return;
  }
  attempt.socket = adopt_socket(loop_, new_socket(endpoint.protocol()), endpoint.protocol());
  if (!attempt.socket.is_open()) {
    fail(attempt, os::last_error());
    return;
  }
  attempt.error = "the connection timed out";
  attempt.socket.async_connect(endpoint, [this, id](ErrorCode error) { finish(id, error); });
}

void Peers::finish(ConnectionId id, ErrorCode error) {
  const auto found = attempts_.find(id);
  if (found == attempts_.end()) {
    return;
  }
  Attempt& attempt = found->second;
  if (error) {
    fail(attempt, error.message());
    return;
  }
  attempt.error = "the port accepts connections, but does not answer as that member";
  const server::Dial& dial = attempt.dial;
  loop_.turn().connected(id);
  channels_.add_peer(id, std::move(attempt.socket),
                     tls_ != nullptr ? tls_->dial(dial.peer, dial.address.host) : nullptr,
                     dial.peer);
}

// The replica then closes the connection, and perform() reports the failure.
void Peers::fail(Attempt& attempt, std::string error) {
  attempt.error = std::move(error);
  loop_.turn().disconnected(attempt.dial.connection);
}

// A peer has one link, so an attempt to a linked peer either made that link or is being closed.
void Peers::forget_linked_peers() {
  for (const server::PeerReport& peer : loop_.replica().peers()) {
    if (!peer.connected) {
      continue;
    }
    std::erase_if(attempts_, [&](const auto& each) { return each.second.dial.peer == peer.id; });
    if (const auto ended = failures_.extract(peer.id);
        ended && !ended.mapped().quiet_until.empty()) {
      loop_.logger().info("Connected to server {}.", raw(peer.id));
    }
  }
}

void Peers::report_failure(const Attempt& attempt) {
  const server::Dial& dial = attempt.dial;
  const bool is_name = !attempt.resolved.empty() && attempt.resolved != dial.address.host;
  const std::string line =
      text("Cannot connect to server {} at {}{}: {}. Still trying.", raw(dial.peer),
           to_string(dial.address), is_name ? text(" ({})", attempt.resolved) : "", attempt.error);
  const Instant present = os::now();
  auto& [since, quiet_until] =
      failures_.try_emplace(dial.peer, Failures{attempt.began}).first->second;
  std::erase_if(quiet_until, [present](const auto& each) { return each.second <= present; });
  if (!dial.quiet && present - since >= kFirstWarningDelay &&
      quiet_until.emplace(line, present + kWarningInterval).second) {
    loop_.logger().warning("{}", line);
  } else {
    loop_.logger().debug("{}", line);
  }
}

bool Peers::may_talk_to(const asio::ip::address& address) {
  if (tls_ != nullptr || address.is_loopback()) {
    return true;
  }
  loop_.warn_throttled(
      text("Refusing a peer at {}: beyond loopback, servers need quorum.keyFile or sslQuorum.",
           address.to_string()));
  return false;
}

}  // namespace covey::runtime
