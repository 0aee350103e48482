#pragma once

#include <map>
#include <memory>
#include <string>

#include "core/net/peer_tls.hpp"
#include "core/runtime/server/channels.hpp"
#include "core/runtime/server/network.hpp"

namespace covey::runtime {

// Makes and admits connections between servers. Each one is either authenticated or on loopback.
class Peers {
 public:
  // `tls` is null if this server has no credentials.
  Peers(Loop& loop, net::Resolver& resolver, Channels& channels, net::PeerTls* tls);

  void admit(tcp::socket socket, const tcp::endpoint& caller);

  // Begins the new dials, and gives up those that the replica has closed.
  void perform(const server::Effects& effects);
  // Goes on with dials that an injected partition held up.
  void resume_dials();

  // Whether it has ever dialled an address beyond loopback.
  [[nodiscard]] bool has_remote_peer() const { return has_remote_peer_; }

 private:
  // It lasts until the peer has answered as a member, or the replica closes the connection.
  struct Attempt {
    server::Dial dial;
    tcp::socket socket;
    Instant began;
    bool held = false;
    std::string resolved;  // The IP address, once there is one.
    std::string error;     // What went wrong, if the attempt ends now.
  };

  // The dials to one peer that have failed since it was last linked.
  struct Failures {
    Instant since;
    std::map<std::string, Instant> quiet_until;  // By the text of the warning.
  };

  void begin(ConnectionId id, Attempt& attempt);
  void connect(ConnectionId id, const net::Addresses& addresses);
  void finish(ConnectionId id, ErrorCode error);
  void fail(Attempt& attempt, std::string error);
  void forget_linked_peers();
  void report_failure(const Attempt& attempt);
  bool may_talk_to(const asio::ip::address& address);

  Loop& loop_;
  net::Resolver& resolver_;
  Channels& channels_;
  net::PeerTls* tls_;
  std::map<ConnectionId, Attempt> attempts_;
  std::map<ServerId, std::size_t> dial_counts_;  // Each dial tries a name's next address.
  std::map<ServerId, Failures> failures_;
  bool has_remote_peer_ = false;
};

}  // namespace covey::runtime
