#include "core/runtime/server/handshakes.hpp"

#include <utility>

#include "core/base/text.hpp"

namespace covey::runtime {
namespace {

// A step may sign, which takes about a millisecond. Many clients at once must still leave time for
// replication.
constexpr std::size_t kClientStepsPerTurn = 8;
// Beyond this, the oldest handshake gives way, so that silent callers cannot shut a member out.
constexpr std::size_t kMaxPeerHandshakes = 256;

}  // namespace

void Handshakes::begin(net::Stream stream, const net::tcp::endpoint& caller,
                       std::unique_ptr<net::TlsSession> session) {
  if (for_peers_ && handshakes_.size() == kMaxPeerHandshakes) {
    end(handshakes_.begin()->first);
  }
  const std::size_t limit = for_peers_ ? 0 : options_.max_connections_per_address;
  if (limit > 0 && addresses_.count(caller.address()) == limit) {
    loop_.warn_throttled(text("Refusing a connection from {}: maxClientCnxns is {}.",
                              caller.address().to_string(), limit));
    return;
  }
  addresses_.insert(caller.address());
  stream.start_tls(std::move(session));
  const Id id = last_id_ = successor(last_id_);
  net::asio::steady_timer deadline(loop_.io());
  Handshake& handshake =
      handshakes_.emplace(id, Handshake{std::move(stream), caller, std::move(deadline)})
          .first->second;
  handshake.deadline.expires_after(for_peers_ ? Duration{options_.election_timeout}
                                              : Duration{options_.handshake_timeout});
  handshake.deadline.async_wait([this, id](net::ErrorCode /*cancelled*/) { end(id); });
  watch(id, handshake.stream);
}

void Handshakes::watch(Id id, net::Stream& stream) {
  const auto event = stream.is_full() ? net::tcp::socket::wait_write : net::tcp::socket::wait_read;
  stream.socket().async_wait(event, [this, id](net::ErrorCode /*step() finds it*/) {
    ready_.push_back(id);
    if (ready_.size() == 1) {
      schedule_steps();
    }
  });
}

void Handshakes::schedule_steps() {
  const auto take_steps = [this] {
    // No peer's step waits for a later turn, because newer callers could push the peer out by then.
    for (std::size_t steps = for_peers_ ? ready_.size() : kClientStepsPerTurn;
         steps > 0 && !ready_.empty(); --steps, ready_.pop_front()) {
      if (const auto found = handshakes_.find(ready_.front()); found != handshakes_.end()) {
        step(found->first, found->second);
      }
    }
    if (!ready_.empty()) {
      schedule_steps();
    }
  };
  loop_.after_turn([this, take_steps] { net::asio::post(loop_.io(), take_steps); });
}

void Handshakes::step(Id id, Handshake& handshake) {
  net::Stream& stream = handshake.stream;
  try {
    stream.advance_handshake();
    if (for_peers_ && stream.is_established() && stream.tls()->peer == kNoServer) {
      throw net::TlsError("its handshake named no server");
    }
  } catch (const net::TlsError& error) {
    channels_.log_tls_failure({handshake.caller.address(), for_peers_}, error.what());
    std::move(stream).close_gently();  // The caller can then read the alert.
    end(id);
    return;
  }
  if (stream.error() || stream.input_ended()) {
    end(id);
  } else if (stream.is_established()) {
    channels_.accept(std::move(stream), handshake.caller, for_peers_);
    end(id);
  } else {
    watch(id, stream);
  }
}

void Handshakes::end(Id id) {
  if (const auto ended = handshakes_.extract(id)) {
    addresses_.erase(addresses_.find(ended.mapped().caller.address()));
  }
}

}  // namespace covey::runtime
