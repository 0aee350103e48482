#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/limits.hpp"
#include "tests/sim/random.hpp"
#include "tests/sim/world/timeline.hpp"

namespace covey::sim {

struct NetworkOptions {
  Duration min_delay{50};
  Duration max_delay{300};
  std::uint64_t spike_odds = 0;  // One write in this many is delayed further. 0 means none.
  Duration max_spike{};
  std::uint64_t split_odds = 8;          // One write in this many arrives in pieces.
  std::size_t buffer_bytes = 64 * kKiB;  // The limit on unread bytes in each direction.
  std::uint64_t bytes_per_second = 0;    // For each direction of a connection. 0 means no limit.
};

enum class Port : std::uint8_t { client, peer };

class Network;
class Socket;

// A machine, as the network sees it.
class Host {
 public:
  virtual ~Host() = default;

  [[nodiscard]] virtual const std::string& name() const = 0;
  // Called when one of the host's sockets has changed.
  virtual void wake() = 0;
  // Returns false to refuse the connection.
  virtual bool accept(Socket& socket) = 0;
};

// One end of a TCP connection. It lives as long as the network.
class Socket {
 public:
  Socket(Network& network, Host& host, Port port) : network_(&network), host_(&host), port_(port) {}

  [[nodiscard]] Port port() const { return port_; }
  [[nodiscard]] const Host& host() const { return *host_; }
  [[nodiscard]] const Host& remote_host() const { return *other_->host_; }
  [[nodiscard]] bool connected() const { return connected_; }
  [[nodiscard]] bool failed() const { return failed_; }  // It was refused or reset.
  [[nodiscard]] bool has_input() const { return read_to_ < arrived_to_; }
  [[nodiscard]] bool at_end() const { return !has_input() && (finished_ || failed_); }
  [[nodiscard]] bool is_idle() const { return !has_input() && !finished_ && !failed_; }
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }

  [[nodiscard]] std::size_t room() const;  // A write of this many bytes would fit.

  // Returns some or all of what has arrived. The view is valid until the other end writes.
  BytesView read();
  // Returns how many bytes fitted. After a short write, the host is woken once there is room.
  std::size_t write(BytesView bytes);
  void close();

  // The next three inject faults. A reset loses the bytes in transit, and the other end learns of
  // it later.
  void reset();
  // This end fails, but what it has sent still arrives, as through a proxy.
  void fail_locally();
  // From now on nothing that this end sends arrives, not even its closing.
  void blackhole();

 private:
  friend class Network;

  enum class Kind : std::uint8_t { connect, accept, data, finish, reset };
  struct Segment {
    Kind kind;
    Duration due;
    std::size_t size;
  };

  void fail(Kind final_segment);
  void track_requests(BytesView output, std::size_t written);
  void send(Kind kind, std::size_t size = 0);
  void deliver_what_is_due();
  void arrive(const Segment& segment);

  Network* network_;
  Host* host_;
  Port port_;
  Socket* other_ = nullptr;
  std::vector<Segment> in_transit_;  // The segments that this end has sent.
  std::size_t unread_bytes_ = 0;     // Bytes sent that the other end has not read.
  Bytes incoming_;                   // Bytes already read, then unread, then in transit.
  std::size_t read_to_ = 0;
  std::size_t arrived_to_ = 0;
  std::uint64_t bytes_read_ = 0;
  Duration sending_until_{};  // The link is busy with earlier segments until this time.
  std::size_t left_in_request_ = 0;
  bool dialled_ = false;
  bool connected_ = false;
  bool finished_ = false;  // The other end has closed.
  bool failed_ = false;
  bool closed_ = false;
  bool blackholed_ = false;
  bool wants_room_ = false;
};

// Like TCP, a blocked route loses nothing: what was sent arrives late if the route comes back.
class Network {
 public:
  Network(Timeline& timeline, Random random, NetworkOptions options)
      : timeline_(&timeline), random_(random), options_(options) {}

  Socket& dial(Host& from, Host& to, Port port);

  void block(const Host& from, const Host& to);  // It blocks one direction.
  void partition(const Host& one, const Host& other);
  void heal_between(const Host& one, const Host& other);
  // Delays whatever the host sends or receives by up to `lag`, until heal().
  void slow_down(const Host& host, Duration lag);
  // Limits the bandwidth of each link between the host and another server, until heal().
  void throttle(const Host& host, std::uint64_t bytes_per_second);
  void heal();

  // The host's process has ended, and its kernel closes the sockets.
  void close_all(const Host& host);
  // The host's sockets vanish without sending anything, and nothing answers until power_on().
  void power_off(const Host& host);
  void power_on(const Host& host);

  // The host's ends of its established connections, oldest first.
  [[nodiscard]] std::vector<Socket*> sockets_of(const Host& host);
  // The size of the largest frame that any client has begun to send.
  [[nodiscard]] std::size_t largest_request() const { return largest_request_; }

 private:
  friend class Socket;

  [[nodiscard]] bool reaches(const Host& from, const Host& to) const;
  Duration delay();
  Duration lag_between(const Host& one, const Host& other);
  // Returns the socket's bandwidth if it is throttled.
  [[nodiscard]] std::optional<std::uint64_t> throttle_of(const Socket& socket) const;
  void retransmit();

  Timeline* timeline_;
  Random random_;
  NetworkOptions options_;
  std::deque<Socket> sockets_;
  // These are never iterated, so the order of their addresses cannot affect a run.
  std::set<std::pair<const Host*, const Host*>> blocked_;
  std::set<const Host*> unpowered_;
  std::map<const Host*, Duration> lags_;
  std::map<const Host*, std::uint64_t> throttles_;
  std::size_t largest_request_ = 0;
};

}  // namespace covey::sim
