#include "core/client/read_write_probe.hpp"

#include <utility>

namespace covey::client {
namespace {

constexpr Milliseconds kPause{250};
constexpr BytesView kReadWrite = "rw";

}  // namespace

void ReadWriteProbe::start(std::size_t server, Instant now) {
  server_ = server;
  next_turn_ = now + kPause;
}

void ReadWriteProbe::stop() {
  if (connection_ != ConnectionId{}) {
    effects_.close = std::exchange(connection_, {});
  }
  request_ = {};
  response_.clear();
  next_turn_ = kNever;
}

void ReadWriteProbe::advance(Instant now, ConnectionId unused, Duration timeout) {
  if (connection_ != ConnectionId{}) {
    end_attempt(now);
    return;
  }
  server_ = (server_ + 1) % servers_.size();
  connection_ = unused;
  effects_.dial = Dial{connection_, servers_[server_], server_};
  next_turn_ = now + timeout;
}

bool ReadWriteProbe::receive(BytesView bytes, Instant now) {
  response_.append(bytes.substr(0, kReadWrite.size()));
  const bool has_quorum = response_.starts_with(kReadWrite);
  if (response_.size() >= kReadWrite.size()) {
    end_attempt(now);
  }
  return has_quorum;
}

void ReadWriteProbe::end_attempt(Instant now) {
  stop();
  start(server_, now);
}

}  // namespace covey::client
