#include "core/client/scout.hpp"

#include <utility>

namespace covey::client {
namespace {

constexpr Milliseconds kPause{250};
constexpr BytesView kReadWrite = "rw";

}  // namespace

void Scout::start(std::size_t server, Instant now) {
  server_ = server;
  next_turn_ = now + kPause;
}

void Scout::stop() {
  if (connection_ != ConnectionId{}) {
    effects_.close = std::exchange(connection_, {});
  }
  question_ = {};
  answer_.clear();
  next_turn_ = kNever;
}

void Scout::advance(Instant now, ConnectionId unused, Duration patience) {
  if (connection_ != ConnectionId{}) {
    end_attempt(now);
    return;
  }
  server_ = (server_ + 1) % servers_.size();
  connection_ = unused;
  effects_.dial = Dial{connection_, servers_[server_], server_};
  next_turn_ = now + patience;
}

void Scout::connected() {
  question_ = "isro";
}

bool Scout::receive(BytesView bytes, Instant now) {
  answer_.append(bytes.substr(0, kReadWrite.size()));
  const bool has_quorum = answer_.starts_with(kReadWrite);
  if (answer_.size() >= kReadWrite.size()) {
    end_attempt(now);
  }
  return has_quorum;
}

void Scout::end_attempt(Instant now) {
  stop();
  start(server_, now);
}

}  // namespace covey::client
