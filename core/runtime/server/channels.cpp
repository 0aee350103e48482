#include "core/runtime/server/channels.hpp"

#include <boost/asio/bind_allocator.hpp>
#include <utility>

#include "core/base/text.hpp"

namespace covey::runtime {
namespace {

// A peer carries the traffic of many clients, so it gets a larger share of a turn.
constexpr std::size_t kClientBytesPerTurn = 64 * kKiB;
constexpr int kPeerReadsPerTurn = 8;
constexpr std::size_t kEncryptedBytesPerTurn = kMiB;

constexpr std::string_view kPeerAdvice =
    " Every server needs the same quorum.keyFile, or with sslQuorum a trusted certificate for the "
    "host on its line, and the same server lines.";

}  // namespace

void Channels::accept(net::Stream stream, const net::tcp::endpoint& caller, bool is_peer) {
  const net::TlsSession* const tls = stream.tls();
  const ConnectionId id =
      is_peer ? loop_.turn().accept_peer(tls != nullptr ? tls->peer : kNoServer)
              : loop_.turn().accept_client({caller.address().to_string(), caller.port(),
                                            tls != nullptr ? tls->subject() : ""});
  add(id, std::move(stream), {caller.address(), is_peer});
}

void Channels::add(ConnectionId id, net::Stream stream, const Remote& remote) {
  Channel& channel =
      *(channels_[id] = std::make_unique<Channel>(Channel{id, std::move(stream), remote}));
  watch_input(channel);
  if (channel.stream.tls() != nullptr) {
    // This begins the handshake of a dial, or finds the input that came behind a caller's.
    deliver(channel, 0);
    to_write_.push_back(id);
  }
}

void Channels::perform(const server::Effects& effects) {
  const auto for_each = [this](const std::vector<ConnectionId>& ids, auto action) {
    for (const ConnectionId id : ids) {
      if (Channel* channel = find(id)) {
        (this->*action)(*channel);
      }
    }
  };
  for_each(effects.writable, &Channels::write);
  for_each(to_write_, &Channels::write);
  for_each(effects.closed, &Channels::close);
  for_each(effects.readable, &Channels::watch_input);
  for_each(to_watch_, &Channels::watch_input);
  to_write_.clear();
  to_watch_.clear();
}

void Channels::log_tls_failure(const Remote& remote, std::string_view cause) {
  loop_.warn_throttled(text("TLS with the {} at {} failed: {}.{}",
                            remote.is_peer ? "peer" : "client", remote.address.to_string(), cause,
                            remote.is_peer ? kPeerAdvice : ""));
}

Channels::Channel* Channels::find(ConnectionId id) {
  const auto found = channels_.find(id);
  return found == channels_.end() ? nullptr : found->second.get();
}

bool Channels::wants_input(const Channel& channel) {
  return !channel.stream.error() && !channel.stream.input_ended() &&
         with_replica([&](auto& replica) { return replica.wants_input(channel.id); });
}

void Channels::watch_input(Channel& channel) {
  if (channel.is_watching_input || !wants_input(channel)) {
    return;
  }
  channel.is_watching_input = true;
  const auto on_input = [this, id = channel.id](net::ErrorCode /*read() finds it*/) {
    if (Channel* ready = find(id)) {
      ready->is_watching_input = false;
      read(*ready);
    }
  };
  channel.stream.socket().async_wait(net::tcp::socket::wait_read,
                                     net::asio::bind_allocator(loop_.allocator(), on_input));
}

void Channels::read(Channel& channel) {
  loop_.turn();
  to_watch_.push_back(channel.id);
  const bool is_peer = channel.remote.is_peer;
  const std::size_t room = is_peer ? buffer_->size() : kClientBytesPerTurn;
  for (int reads = is_peer ? kPeerReadsPerTurn : 1; reads > 0 && wants_input(channel); --reads) {
    const std::size_t size = channel.stream.read({buffer_->data(), room});
    deliver(channel, size);
    if (size < room) {
      break;
    }
  }
}

void Channels::deliver(Channel& channel, std::size_t size) {
  if (!channel.stream.is_established()) {
    to_write_.push_back(channel.id);
  }
  try {
    channel.stream.deliver(*buffer_, size, [&](BytesView plain) {
      with_replica([&](auto& replica) { replica.receive(channel.id, plain); });
    });
    if (channel.stream.input_ended()) {
      loop_.turn().input_ended(channel.id);
    }
  } catch (const net::TlsError& error) {
    log_tls_failure(channel.remote, error.what());
    loop_.turn().disconnected(channel.id);
  }
}

void Channels::watch_room(Channel& channel) {
  channel.is_watching_room = true;
  const auto on_room = [this, id = channel.id](net::ErrorCode /*write() finds it*/) {
    if (Channel* ready = find(id)) {
      ready->is_watching_room = false;
      to_write_.push_back(id);
      loop_.request_turn();
    }
  };
  channel.stream.socket().async_wait(net::tcp::socket::wait_write,
                                     net::asio::bind_allocator(loop_.allocator(), on_room));
}

void Channels::write(Channel& channel) {
  net::Stream& stream = channel.stream;
  if (channel.is_watching_room || stream.error()) {
    return;
  }
  const ConnectionId id = channel.id;
  const auto output = [&] {
    return with_replica([id](auto& replica) { return replica.output(id); });
  };
  channel.unflushed_bytes +=
      stream.write(channel.unflushed_bytes == 0 ? output() : BytesView{}, kEncryptedBytesPerTurn);
  if (stream.error()) {
    // No event may be reported while effects are being performed.
    net::asio::post(loop_.io(), [this, id] { loop_.turn().disconnected(id); });
    return;
  }
  if (channel.unflushed_bytes > 0 && !stream.has_backlog()) {
    const std::size_t bytes = std::exchange(channel.unflushed_bytes, 0);
    if (with_replica([&](auto& replica) { return replica.sent(id, bytes); })) {
      loop_.request_turn();
    }
  }
  if (stream.is_full() || (stream.is_established() && !output().empty())) {
    watch_room(channel);
  }
}

void Channels::close(Channel& channel) {
  const ConnectionId id = channel.id;
  std::move(channel.stream).close_gently();
  channels_.erase(id);
}

}  // namespace covey::runtime
