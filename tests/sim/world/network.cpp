#include "tests/sim/world/network.hpp"

#include <algorithm>
#include <chrono>

#include "core/base/byte_queue.hpp"

namespace covey::sim {
namespace {

constexpr Milliseconds kLongestRetransmission{200};
// TCP sizes its buffers to the link, so those of a throttled link drain in a fifth of a second.
constexpr std::uint64_t kThrottledBuffersPerSecond = 5;
constexpr std::uint64_t kThrottledSegmentsPerSecond = 50;

}  // namespace

std::size_t Socket::room() const {
  std::size_t capacity = network_->options_.buffer_bytes;
  if (const auto throttle = network_->throttle_of(*this)) {
    capacity = std::min(capacity, *throttle / kThrottledBuffersPerSecond);
  }
  return capacity - std::min(capacity, unread_bytes_);
}

BytesView Socket::read() {
  Random& random = network_->random_;
  const std::size_t waiting = arrived_to_ - read_to_;
  const std::size_t size =
      random.one_in(network_->options_.split_odds) ? random.between(1, waiting) : waiting;
  const BytesView bytes = BytesView{incoming_}.substr(read_to_, size);
  read_to_ += size;
  bytes_read_ += size;
  other_->unread_bytes_ -= size;
  if (std::exchange(other_->wants_room_, false)) {
    network_->timeline_->after(network_->delay(), [writer = other_->host_] { writer->wake(); });
  }
  return bytes;
}

std::size_t Socket::write(BytesView bytes) {
  const std::size_t size = std::min(bytes.size(), room());
  wants_room_ = size < bytes.size();
  if (size == 0) {
    return 0;
  }
  unread_bytes_ += size;
  if (dialled_ && port_ == Port::client) {
    track_requests(bytes, size);
  }
  network_->timeline_->count_sent(bytes.substr(0, size));
  if (other_->read_to_ > other_->incoming_.size() / 2) {
    other_->incoming_.erase(0, other_->read_to_);
    other_->arrived_to_ -= std::exchange(other_->read_to_, 0);
  }
  other_->incoming_.append(bytes.substr(0, size));
  Random& random = network_->random_;
  const auto throttle = network_->throttle_of(*this);
  for (std::size_t rest = size; rest > 0;) {
    const std::size_t most =
        throttle ? std::min(rest, *throttle / kThrottledSegmentsPerSecond) : rest;
    const std::size_t piece =
        random.one_in(network_->options_.split_odds) ? random.between(1, most) : most;
    send(Kind::data, piece);
    rest -= piece;
  }
  return size;
}

void Socket::track_requests(BytesView output, std::size_t written) {
  while (left_in_request_ < written) {
    const std::size_t size = claimed_length(output.substr(left_in_request_)).value_or(0);
    network_->largest_request_ = std::max(network_->largest_request_, size);
    left_in_request_ += kLengthBytes + size;
  }
  left_in_request_ -= written;
}

void Socket::close() {
  if (!std::exchange(closed_, true) && !failed_) {
    send(has_input() ? Kind::reset : Kind::finish);
  }
}

void Socket::reset() {
  in_transit_.clear();
  fail(Kind::reset);
}

void Socket::fail_locally() {
  read_to_ = arrived_to_;
  fail(Kind::finish);
}

void Socket::blackhole() {
  network_->timeline_->note(host_->name(), "! its connection to {} falls silent",
                            remote_host().name());
  blackholed_ = true;
}

void Socket::fail(Kind final_segment) {
  network_->timeline_->note(host_->name(), "! its connection with {} breaks", remote_host().name());
  send(final_segment);
  failed_ = true;
  host_->wake();
}

void Socket::send(Kind kind, std::size_t size) {
  Timeline& timeline = *network_->timeline_;
  sending_until_ = std::max(sending_until_, timeline.now());
  if (const auto rate = network_->throttle_of(*this).value_or(network_->options_.bytes_per_second);
      rate > 0) {
    sending_until_ += Duration{std::chrono::seconds{size}} / static_cast<Duration::rep>(rate);
  }
  const Duration wait = sending_until_ - timeline.now() + network_->delay() +
                        network_->lag_between(*host_, remote_host());
  const Duration due = timeline.now() + wait;
  if (!in_transit_.empty() && in_transit_.back().due >= due) {
    in_transit_.push_back({.kind = kind, .due = in_transit_.back().due, .size = size});
    return;
  }
  in_transit_.push_back({.kind = kind, .due = due, .size = size});
  timeline.after(wait, [this] { deliver_what_is_due(); });
}

void Socket::deliver_what_is_due() {
  if (blackholed_ || !network_->reaches(*host_, remote_host())) {
    return;
  }
  auto next = in_transit_.begin();
  for (; next != in_transit_.end() && next->due <= network_->timeline_->now(); ++next) {
    other_->arrive(*next);
  }
  in_transit_.erase(in_transit_.begin(), next);
}

void Socket::arrive(const Segment& segment) {
  if (segment.kind == Kind::connect) {
    connected_ = host_->accept(*this);
    closed_ = !connected_;
    send(connected_ ? Kind::accept : Kind::reset);
  } else if (closed_ || failed_) {
    if (segment.kind == Kind::data) {
      send(Kind::reset);
    }
    return;
  }
  switch (segment.kind) {
    case Kind::connect: break;
    case Kind::accept: connected_ = true; break;
    case Kind::data: arrived_to_ += segment.size; break;
    case Kind::finish: finished_ = true; break;
    case Kind::reset:
      failed_ = true;
      if (network_->random_.one_in(2)) {
        read_to_ = arrived_to_;
      }
      break;
  }
  host_->wake();
}

Socket& Network::dial(Host& from, Host& to, Port port) {
  Socket& near = sockets_.emplace_back(*this, from, port);
  Socket& far = sockets_.emplace_back(*this, to, port);
  near.other_ = &far;
  far.other_ = &near;
  near.dialled_ = true;
  far.closed_ = true;  // It stays closed until it is accepted.
  near.send(Socket::Kind::connect);
  return near;
}

void Network::block(const Host& from, const Host& to) {
  timeline_->note("network", "! {} cannot reach {}", from.name(), to.name());
  blocked_.emplace(&from, &to);
}

void Network::partition(const Host& one, const Host& other) {
  block(one, other);
  block(other, one);
}

void Network::heal_between(const Host& one, const Host& other) {
  timeline_->note("network", "! {} and {} reach each other", one.name(), other.name());
  blocked_.erase({&one, &other});
  blocked_.erase({&other, &one});
  retransmit();
}

void Network::slow_down(const Host& host, Duration lag) {
  timeline_->note(host.name(), "! its links lag by up to {} ms", lag.count() / 1000);
  lags_[&host] = lag;
}

void Network::throttle(const Host& host, std::uint64_t bytes_per_second) {
  timeline_->note(host.name(), "! its links carry {} bytes a second", bytes_per_second);
  throttles_[&host] = bytes_per_second;
}

void Network::heal() {
  if (!blocked_.empty() || !lags_.empty() || !throttles_.empty()) {
    throttles_.clear();
    lags_.clear();
    timeline_->note("network", "! healed");
    blocked_.clear();
    retransmit();
  }
}

void Network::close_all(const Host& host) {
  for (Socket& socket : sockets_) {
    if (socket.host_ == &host) {
      socket.close();
    }
  }
}

void Network::power_off(const Host& host) {
  unpowered_.insert(&host);
  for (Socket& socket : sockets_) {
    if (socket.host_ == &host) {
      socket.closed_ = true;
      const std::size_t on_the_wire =
          reaches(host, socket.remote_host()) ? socket.in_transit_.size() : 0;
      socket.in_transit_.resize(random_.between(0, on_the_wire));
    }
  }
}

void Network::power_on(const Host& host) {
  if (unpowered_.erase(&host) > 0) {
    retransmit();
  }
}

std::vector<Socket*> Network::sockets_of(const Host& host) {
  std::vector<Socket*> found;
  for (Socket& socket : sockets_) {
    if (socket.host_ == &host && socket.connected_ && !socket.closed_ && !socket.failed_) {
      found.push_back(&socket);
    }
  }
  return found;
}

bool Network::reaches(const Host& from, const Host& to) const {
  return !blocked_.contains({&from, &to}) && !unpowered_.contains(&to);
}

Duration Network::delay() {
  const bool is_spike = options_.spike_odds != 0 && random_.one_in(options_.spike_odds);
  return random_.between(options_.min_delay,
                         options_.max_delay + (is_spike ? options_.max_spike : Duration{}));
}

Duration Network::lag_between(const Host& one, const Host& other) {
  const auto lag = lags_.contains(&one) ? lags_.find(&one) : lags_.find(&other);
  return lag == lags_.end() ? Duration{} : random_.between(lag->second / 2, lag->second);
}

std::optional<std::uint64_t> Network::throttle_of(const Socket& socket) const {
  const auto found =
      throttles_.find(throttles_.contains(socket.host_) ? socket.host_ : &socket.remote_host());
  return found != throttles_.end() && socket.port_ == Port::peer ? std::optional(found->second)
                                                                 : std::nullopt;
}

void Network::retransmit() {
  for (Socket& socket : sockets_) {
    if (!socket.in_transit_.empty() && !socket.blackholed_) {
      timeline_->after(random_.between(options_.min_delay, kLongestRetransmission),
                       [&socket] { socket.deliver_what_is_due(); });
    }
  }
}

}  // namespace covey::sim
