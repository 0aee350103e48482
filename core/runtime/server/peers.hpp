#pragma once

#include <map>
#include <memory>

#include "core/runtime/server/channels.hpp"
#include "core/runtime/server/network.hpp"
#include "core/runtime/server/peer_tls.hpp"

namespace covey::runtime {

// Makes and admits connections between servers. Each one is either authenticated or on loopback.
class Peers {
 public:
  // `tls` is null if this server has no credentials.
  Peers(Loop& loop, Resolver& resolver, Channels& channels, PeerTls* tls);

  void admit(tcp::socket socket, const tcp::endpoint& caller);

  // Begins the new dials, and gives up those that the replica has closed.
  void perform(const server::Effects& effects);
  // Goes on with dials that an injected partition held up.
  void resume_dials();

 private:
  struct Attempt {
    ServerId peer;
    wire::Endpoint address;
    tcp::socket socket;
    bool held = false;
  };

  void begin(ConnectionId id, Attempt& attempt);
  void connect(ConnectionId id, const Addresses& addresses);
  void finish(ConnectionId id, bool connected);
  bool may_talk_to(const asio::ip::address& address);

  Loop& loop_;
  Resolver& resolver_;
  Channels& channels_;
  PeerTls* tls_;
  std::map<ConnectionId, Attempt> attempts_;
  std::map<ServerId, std::size_t> dial_counts_;  // Each dial tries a name's next address.
};

}  // namespace covey::runtime
