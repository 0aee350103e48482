#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "core/server/replication/digest_checker.hpp"
#include "core/server/replication/history_check.hpp"
#include "core/server/sockets.hpp"
#include "core/zab/quorum_peer.hpp"

namespace covey::server {

// Keeps one connection to each peer, and closes any that falls silent. Both sides dial, since a new
// member may know an address that the other does not. If two dials cross, the server with the
// higher id keeps its dial.
class PeerLinks {
 public:
  using OnForward = std::function<void(ServerId peer, BytesView requests)>;

  PeerLinks(Context& context, Sockets& sockets, zab::QuorumPeer& zab, DigestChecker& digest_checker,
            HistoryCheck& history_check, OnForward on_forward);

  [[nodiscard]] bool has(ConnectionId id) const { return links_.contains(id); }
  [[nodiscard]] ServerId peer_of(ConnectionId id) const;

  [[nodiscard]] std::vector<PeerReport> report() const;
  // Returns this server's host in the zoo.cfg of the connected peers, or "" unless they agree.
  [[nodiscard]] std::string host_by_peers() const;

  ConnectionId accept(ServerId authenticated);
  void connected(ConnectionId id);
  void receive(ConnectionId id, BytesView bytes);
  void close(ConnectionId id);

  void send(ServerId peer, const zab::Message& message);
  // Unlike close(), this does not tell Zab, which asked for it.
  void disconnect(ServerId peer);

  // Call this before Zab advances.
  void close_silent_links();
  // Call this after Zab has advanced.
  void dial_and_heartbeat();

 private:
  struct Link {
    Socket& socket;
    ServerId peer;  // kNoServer on an accepted connection, until the Hello arrives.
    Instant deadline;
    ServerId authenticated = kNoServer;  // The id that TLS proved on an accepted connection.
    bool dialled = false;
    bool hello_sent = false;
    bool up = false;
    ByteQueue input;
  };

  struct Peer {
    Link* link = nullptr;
    PeerAddresses addresses;
    std::size_t failed_dials = 0;  // Chooses the next address to try.
    Hello hello{};                 // The last Hello that the peer sent.
    Instant next_dial;
    Duration backoff{};

    [[nodiscard]] bool is_connected() const { return link != nullptr && link->up; }
  };

  void update_addresses();
  void dial(ServerId id, Peer& peer);
  void send_heartbeats();
  [[nodiscard]] Hello hello_to(ServerId peer) const;
  void send_hello(Link& link);
  // These three return false if the link must be closed.
  bool handle_hello(Link& link, BytesView frame);
  bool adopt(Link& accepted, ServerId from);
  bool handle_message(const Link& link, BytesView frame);
  void log_rejection(std::string reason);
  void close_without_telling_zab(Link& link);
  [[nodiscard]] Duration heartbeat_interval() const {
    return context_.options.election_timeout / 5;
  }

  Context& context_;
  Sockets& sockets_;
  zab::QuorumPeer& zab_;
  DigestChecker& digest_checker_;
  HistoryCheck& history_check_;
  OnForward on_forward_;
  Instant next_heartbeat_;
  std::map<ConnectionId, Link> links_;
  std::map<ServerId, Peer> peers_;
  std::string last_rejection_;
  // The addresses were computed for the oldest and newest voter configs with these zxids.
  std::optional<std::pair<Zxid, Zxid>> addresses_from_;
};

}  // namespace covey::server
