#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <string_view>
#include <vector>

#include "core/base/limits.hpp"
#include "core/net/stream.hpp"
#include "core/runtime/server/loop.hpp"
#include "core/runtime/server/replica_decorator.hpp"

namespace covey::runtime {

// Moves bytes between the replica's connections and their streams. In a turn, each socket is
// written at most once. A client's socket is also read at most once, and a peer's a few times.
class Channels {
 public:
  // The other end of a connection.
  struct Remote {
    net::asio::ip::address address;
    bool is_peer = false;
  };

  explicit Channels(Loop& loop) : loop_(loop) {}

  void decorate(ReplicaDecorator& decorator) { decorator_ = &decorator; }

  // Tells the replica of a caller, with any identity that the caller's TLS handshake has proved.
  void accept(net::Stream stream, const net::tcp::endpoint& caller, bool is_peer);
  // Takes the stream of a connection that the replica already knows. Call it during a turn.
  void add(ConnectionId id, net::Stream stream, const Remote& remote);

  // Writes output, closes connections, and watches for more input.
  void perform(const server::Effects& effects);

  void log_tls_failure(const Remote& remote, std::string_view cause);

 private:
  struct Channel {
    ConnectionId id;
    net::Stream stream;
    Remote remote;
    // The stream has taken these bytes of the replica's output, but TLS still holds some of them.
    // The bytes count as sent only once all have left, because the replica may then close the
    // connection.
    std::size_t unflushed_bytes = 0;
    bool is_watching_input = false;
    bool is_watching_room = false;
  };
  using ReadBuffer = std::array<char, 256 * kKiB>;

  // Calls `call` with the decorator if there is one, and otherwise directly with the replica.
  template <typename Call>
  auto with_replica(Call call) {
    return decorator_ != nullptr ? call(*decorator_) : call(loop_.replica());
  }

  Channel* find(ConnectionId id);
  bool wants_input(const Channel& channel);
  void watch_input(Channel& channel);
  void read(Channel& channel);
  void deliver(Channel& channel, std::size_t size);
  void watch_room(Channel& channel);
  void write(Channel& channel);
  void close(Channel& channel);

  Loop& loop_;
  ReplicaDecorator* decorator_ = nullptr;
  boost::unordered_flat_map<ConnectionId, std::unique_ptr<Channel>> channels_;
  // Every channel shares this buffer. It is uninitialised, so it costs only the pages that are
  // used.
  std::unique_ptr<ReadBuffer> buffer_ = std::make_unique_for_overwrite<ReadBuffer>();
  // The next perform() watches or writes these channels, besides those that the effects list.
  std::vector<ConnectionId> to_watch_;
  std::vector<ConnectionId> to_write_;
};

}  // namespace covey::runtime
