#include "core/runtime/server/channels.hpp"

#include <boost/asio/bind_allocator.hpp>
#include <boost/asio/post.hpp>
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

struct Channels::Channel {
  ConnectionId id;
  tcp::socket socket;
  bool is_peer = false;
  std::unique_ptr<net::TlsSession> tls;
  // Of the replica's output. They count as sent, which may close the channel, once they have left.
  std::size_t bytes_in_tls = 0;

  bool watching_input = false;
  bool watching_room = false;
  bool input_ended = false;
  bool has_written = false;
  bool broken = false;  // Nothing more may pass.

  // For injected faults.
  Party party;
  ResumeSpy spy;
  bool drops_next_reply = false;
  bool mid_frame = false;
};

Channels::Channels(Loop& loop) : loop_(loop) {}

Channels::~Channels() = default;

Channels::Channel* Channels::find(ConnectionId id) {
  const auto found = channels_.find(id);
  return found == channels_.end() ? nullptr : found->second.get();
}

void Channels::add(Channel channel) {
  auto& added = channels_[channel.id];
  added = std::make_unique<Channel>(std::move(channel));
  watch_input(*added);
  if (added->tls) {
    decrypt(*added, {});  // Begins a peer's handshake, or finds what came behind a client's.
    to_write_.push_back(added->id);
  }
}

void Channels::add_client(ConnectionId id, tcp::socket socket,
                          std::unique_ptr<net::TlsSession> tls) {
  add({.id = id, .socket = std::move(socket), .tls = std::move(tls)});
}

void Channels::add_peer(ConnectionId id, tcp::socket socket, std::unique_ptr<net::TlsSession> tls,
                        ServerId peer) {
  add({.id = id,
       .socket = std::move(socket),
       .is_peer = true,
       .tls = std::move(tls),
       .party = {.peer = peer}});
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
  for (const ConnectionId id : effects.closed) {
    close(id);
  }
  for_each(effects.readable, &Channels::watch_input);
  for_each(to_watch_, &Channels::watch_input);
  to_write_.clear();
  to_watch_.clear();
}

void Channels::watch_input(Channel& channel) {
  if (channel.watching_input || channel.input_ended || !loop_.replica().wants_input(channel.id)) {
    return;
  }
  channel.watching_input = true;
  const auto on_input = [this, id = channel.id](ErrorCode /*read() finds it*/) {
    if (Channel* ready = find(id)) {
      ready->watching_input = false;
      read(*ready);
    }
  };
  channel.socket.async_wait(tcp::socket::wait_read,
                            asio::bind_allocator(loop_.allocator(), on_input));
}

void Channels::read(Channel& channel) {
  if (channel.broken || cut_off(channel)) {
    return;
  }
  server::Replica& replica = loop_.turn();
  to_watch_.push_back(channel.id);
  const std::size_t room = channel.is_peer ? buffer_->size() : kClientBytesPerTurn;
  for (int reads = channel.is_peer ? kPeerReadsPerTurn : 1;
       reads > 0 && !channel.broken && replica.wants_input(channel.id); --reads) {
    ErrorCode error;
    const std::size_t size = channel.socket.read_some(asio::buffer(*buffer_, room), error);
    if (!error && channel.tls) {
      decrypt(channel, {buffer_->data(), size});
    } else if (!error) {
      deliver(channel, {buffer_->data(), size});
    } else if (error != asio::error::would_block) {
      end_input(channel);
    }
    if (size < room) {
      break;
    }
  }
}

void Channels::end_input(Channel& channel) {
  if (!std::exchange(channel.input_ended, true)) {
    loop_.turn().input_ended(channel.id);
  }
}

void Channels::deliver(Channel& channel, BytesView input) {
  if (!channel.is_peer) {
    if (const SessionId resumed = channel.spy.observe(input); resumed != SessionId{}) {
      channel.party.session = resumed;
      if (cut_off(channel)) {
        abandon(channel);
        return;
      }
    }
  }
  loop_.turn().receive(channel.id, input);
}

void Channels::decrypt(Channel& channel, BytesView input) {
  net::TlsSession& tls = *channel.tls;
  server::Replica& replica = loop_.turn();
  const bool was_established = tls.established();
  try {
    tls.receive(input);
    while (!channel.broken) {
      // Until a peer has said who it is, a byte at a time: nothing may pass behind a false name.
      const bool is_nameless = channel.is_peer && replica.peer_of(channel.id) == kNoServer &&
                               replica.wants_input(channel.id);
      const BytesView plain = tls.read({buffer_->data(), is_nameless ? 1 : buffer_->size()});
      if (plain.empty()) {
        break;
      }
      if (channel.is_peer && tls.peer == kNoServer) {
        throw net::TlsError("its handshake named no server");
      }
      deliver(channel, plain);
      if (const ServerId claimed = replica.peer_of(channel.id);
          claimed != kNoServer && claimed != tls.peer) {
        throw net::TlsError(text("server {} claims to be server {}", raw(tls.peer), raw(claimed)));
      }
    }
    if (tls.input_ended()) {
      end_input(channel);
    }
  } catch (const net::TlsError& error) {
    refuse(channel, error.what());
  }
  if (!was_established) {
    to_write_.push_back(channel.id);
  }
}

void Channels::watch_room(Channel& channel) {
  channel.watching_room = true;
  const auto on_room = [this, id = channel.id](ErrorCode /*write() finds it*/) {
    if (Channel* ready = find(id)) {
      ready->watching_room = false;
      to_write_.push_back(id);
      loop_.request_turn();
    }
  };
  channel.socket.async_wait(tcp::socket::wait_write,
                            asio::bind_allocator(loop_.allocator(), on_room));
}

void Channels::write(Channel& channel) {
  if (channel.watching_room || channel.broken || cut_off(channel)) {
    return;
  }
  if (channel.tls) {
    write_encrypted(channel);
  } else {
    write_plain(channel);
  }
  if (channel.broken) {
    abandon(channel);
  }
}

void Channels::write_plain(Channel& channel) {
  const BytesView output = loop_.replica().output(channel.id);
  if (channel.drops_next_reply && !channel.mid_frame) {
    if (const auto reply = first_reply_in(output)) {
      send(channel, output.substr(0, *reply));
      channel.broken = true;
      return;
    }
  }
  mark_sent(channel, send(channel, output));
  channel.mid_frame = !loop_.replica().output(channel.id).empty();
  if (channel.mid_frame) {
    watch_room(channel);
  }
}

void Channels::write_encrypted(Channel& channel) {
  net::TlsSession& tls = *channel.tls;
  const auto plain = [&] { return tls.established() ? loop_.replica().output(channel.id) : ""; };
  if (const BytesView next = plain().substr(0, kEncryptedBytesPerTurn);
      !next.empty() && channel.bytes_in_tls == 0) {
    try {
      tls.write(next);
    } catch (const net::TlsError&) {
      channel.broken = true;
      return;
    }
    channel.bytes_in_tls = next.size();
  }
  ByteQueue& encrypted = tls.output();
  encrypted.consume(send(channel, encrypted.unread()));
  if (encrypted.empty()) {
    mark_sent(channel, std::exchange(channel.bytes_in_tls, 0));
  }
  if (!encrypted.empty() || !plain().empty()) {
    watch_room(channel);
  }
}

std::size_t Channels::send(Channel& channel, BytesView bytes) {
  if (bytes.empty()) {
    return 0;
  }
  ErrorCode error;
  const std::size_t size = channel.socket.write_some(asio::buffer(bytes), error);
  channel.has_written = true;
  channel.broken = error && error != asio::error::would_block;
  return size;
}

void Channels::mark_sent(const Channel& channel, std::size_t bytes) {
  if (bytes > 0 && loop_.replica().sent(channel.id, bytes)) {
    loop_.request_turn();
  }
}

void Channels::refuse(Channel& channel, std::string_view cause) {
  ErrorCode unknown;
  loop_.warn_throttled(text("TLS with the {} at {} failed: {}.{}",
                            channel.is_peer ? "peer" : "client",
                            channel.socket.remote_endpoint(unknown).address().to_string(), cause,
                            channel.is_peer ? kPeerAdvice : ""));
  send(channel, channel.tls->output().unread());  // The alert, so that its log says why too.
  channel.broken = true;
  loop_.turn().disconnected(channel.id);
  abandon(channel);
}

// In a later handler, because effects may be being performed, or the channel read.
void Channels::abandon(Channel& channel) {
  channel.broken = true;
  asio::post(loop_.io(), [this, id = channel.id] {
    loop_.turn().disconnected(id);
    close(id);
  });
}

void Channels::close(ConnectionId id) {
  const auto found = channels_.find(id);
  if (found == channels_.end()) {
    return;
  }
  std::unique_ptr<Channel> channel = std::move(found->second);
  channels_.erase(found);
  if (is_cut(cut_, channel->party)) {
    closed_behind_cut_.push_back(std::move(channel));
    return;
  }
  if (channel->tls && !channel->broken && channel->tls->established()) {
    channel->tls->shut_down();
    send(*channel, channel->tls->output().unread());
  }
  if (channel->has_written && !channel->input_ended) {
    ErrorCode ignored;
    std::ignore = channel->socket.cancel(ignored);
    close_gently(std::move(channel->socket));
  }
}

bool Channels::cut_off(Channel& channel) {
  if (cut_.peers.empty() && cut_.sessions.empty()) {
    return false;
  }
  // Remembered, because the replica forgets a connection before its socket is closed.
  if (channel.is_peer && channel.party.peer == kNoServer) {
    channel.party.peer = loop_.replica().peer_of(channel.id);
  } else if (!channel.is_peer && channel.party.session == SessionId{}) {
    channel.party.session = loop_.replica().session_of(channel.id);
  }
  return is_cut(cut_, channel.party);
}

void Channels::set_cut(control::Partition cut) {
  cut_ = std::move(cut);
  std::erase_if(closed_behind_cut_, [this](auto& held) { return !is_cut(cut_, held->party); });
  for (const auto& [id, channel] : channels_) {
    if (!cut_off(*channel)) {
      to_watch_.push_back(id);
      to_write_.push_back(id);
    }
  }
  loop_.request_turn();
}

bool Channels::drop_next_reply(SessionId session) {
  bool found = false;
  for (const auto& [id, channel] : channels_) {
    if (!channel->is_peer && !channel->tls && !channel->broken &&
        loop_.replica().session_of(id) == session) {
      channel->drops_next_reply = found = true;
    }
  }
  return found;
}

}  // namespace covey::runtime
