#include "core/runtime/server/handshakes.hpp"

#include <array>
#include <boost/asio/post.hpp>

#include "core/base/limits.hpp"
#include "core/base/text.hpp"

namespace covey::runtime {
namespace {

// A step may sign, which takes about a millisecond, so a crowd must leave time for the quorum.
constexpr int kStepsPerTurn = 8;

}  // namespace

void Handshakes::begin(tcp::socket socket, const tcp::endpoint& caller) {
  std::size_t& from_there = per_address_[caller.address()];
  if (from_there > 0 && from_there == options_.max_connections_per_address) {
    loop_.warn_throttled(text("Refusing a connection from {}: maxClientCnxns is {}.",
                              caller.address().to_string(), from_there));
    return;
  }
  ++from_there;
  const Id id = last_id_ = successor(last_id_);
  Handshake& handshake =
      handshakes_
          .emplace(id, Handshake{std::move(socket), caller, tls_.accept(),
                                 asio::steady_timer(loop_.io(), options_.handshake_timeout)})
          .first->second;
  handshake.deadline.async_wait([this, id](ErrorCode /*cancelled*/) { end(id); });
  watch(id, handshake);
}

void Handshakes::watch(Id id, Handshake& handshake) {
  const bool has_output = !handshake.tls->output().empty();
  handshake.socket.async_wait(has_output ? tcp::socket::wait_write : tcp::socket::wait_read,
                              [this, id](ErrorCode /*step() finds it*/) {
                                ready_.push_back(id);
                                if (ready_.size() == 1) {
                                  schedule_steps();
                                }
                              });
}

void Handshakes::schedule_steps() {
  const auto take_steps = [this] {
    for (int steps = 0; steps < kStepsPerTurn && !ready_.empty(); ++steps, ready_.pop_front()) {
      if (const auto found = handshakes_.find(ready_.front()); found != handshakes_.end()) {
        step(found->first, found->second);
      }
    }
    if (!ready_.empty()) {
      schedule_steps();
    }
  };
  loop_.after_turn([this, take_steps] { asio::post(loop_.io(), take_steps); });
}

void Handshakes::step(Id id, Handshake& handshake) {
  auto& [socket, caller, tls, deadline] = handshake;
  std::array<char, 16 * kKiB> input{};
  ErrorCode error;
  tls->receive({input.data(), socket.read_some(asio::buffer(input), error)});
  bool failed = error && error != asio::error::would_block;
  try {
    tls->handshake();
  } catch (const net::TlsError& refusal) {
    loop_.warn_throttled(text("TLS with the client at {} failed: {}.", caller.address().to_string(),
                              refusal.what()));
    failed = true;
  }
  ByteQueue& output = tls->output();
  output.consume(socket.write_some(asio::buffer(output.unread()), error));
  if (failed || (error && error != asio::error::would_block)) {
    close_gently(std::move(socket));  // So that the client can read why.
  } else if (tls->established()) {
    const ConnectionId admitted =
        loop_.turn().accept_client({caller.address().to_string(), caller.port(), tls->subject()});
    channels_.add_client(admitted, std::move(socket), std::move(tls));
  } else {
    watch(id, handshake);
    return;
  }
  end(id);
}

void Handshakes::end(Id id) {
  if (const auto ended = handshakes_.extract(id)) {
    const asio::ip::address address = ended.mapped().caller.address();
    if (--per_address_.at(address) == 0) {
      per_address_.erase(address);
    }
  }
}

}  // namespace covey::runtime
