#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <vector>

#include "core/base/limits.hpp"
#include "core/net/tls_session.hpp"
#include "core/runtime/control.hpp"
#include "core/runtime/server/faults.hpp"
#include "core/runtime/server/network.hpp"

namespace covey::runtime {

// Moves bytes between the replica's connections and their sockets. In a turn each socket is read
// at most once, unless it is a peer with a backlog, and written at most once.
class Channels {
 public:
  explicit Channels(Loop& loop);
  ~Channels();

  // During a turn. `tls` may be null, and `peer` is zero if the peer called us.
  void add_client(ConnectionId id, tcp::socket socket, std::unique_ptr<net::TlsSession> tls);
  void add_peer(ConnectionId id, tcp::socket socket, std::unique_ptr<net::TlsSession> tls,
                ServerId peer);

  // Writes, closes, and watches for more input.
  void perform(const server::Effects& effects);

  // From now on these parties hear nothing from us, not even a close, and we read nothing from
  // them. As with TCP, what was held up arrives once they are no longer cut off.
  void set_cut(control::Partition cut);
  [[nodiscard]] bool is_cut_from(ServerId peer) const { return is_cut(cut_, {.peer = peer}); }
  // False if the session is not connected here.
  bool drop_next_reply(SessionId session);

 private:
  struct Channel;
  using ReadBuffer = std::array<char, 256 * kKiB>;

  Channel* find(ConnectionId id);
  void add(Channel channel);
  bool cut_off(Channel& channel);

  void watch_input(Channel& channel);
  void read(Channel& channel);
  void decrypt(Channel& channel, BytesView input);
  void deliver(Channel& channel, BytesView input);
  void end_input(Channel& channel);

  void watch_room(Channel& channel);
  void write(Channel& channel);
  void write_plain(Channel& channel);
  void write_encrypted(Channel& channel);
  static std::size_t send(Channel& channel, BytesView bytes);
  void mark_sent(const Channel& channel, std::size_t bytes);

  void refuse(Channel& channel, std::string_view cause);
  void abandon(Channel& channel);
  void close(ConnectionId id);

  Loop& loop_;
  boost::unordered_flat_map<ConnectionId, std::unique_ptr<Channel>> channels_;
  // Every channel shares it. Left uninitialised, it costs only the pages that are used.
  std::unique_ptr<ReadBuffer> buffer_ = std::make_unique_for_overwrite<ReadBuffer>();
  std::vector<ConnectionId> to_watch_;
  std::vector<ConnectionId> to_write_;

  control::Partition cut_;
  std::vector<std::unique_ptr<Channel>> closed_behind_cut_;
};

}  // namespace covey::runtime
