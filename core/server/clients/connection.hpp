#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

#include "core/protocol/records.hpp"
#include "core/server/auth/credentials.hpp"
#include "core/server/clients/child_list_cache.hpp"
#include "core/server/clients/reads.hpp"
#include "core/server/replication/leader_forwarder.hpp"
#include "core/server/sockets.hpp"

namespace covey::server {

enum class Service : std::uint8_t {
  full,
  suspended,  // There is no leader, and clients are held in the hope of one.
  refused,    // That has taken too long.
  read_only,
};

// What all the pipelines of one server share.
struct ClientsContext {
  Context& context;
  Sockets& sockets;
  LeaderForwarder& forwarder;
  ChildListCache child_lists;
  Watches watches{context.options.max_watches};
  MemoryBudget requests{context.options.max_buffered_bytes};
  TrafficStats traffic;
  Service service = Service::suspended;
  std::uint64_t turn = 0;
  std::size_t outstanding = 0;  // Requests admitted and not yet answered,
  std::size_t write_bytes = 0;  // and the size of the writes among them.
};

// A connection whose handshake has been answered.
struct CompletedHandshake {
  Socket& socket;
  Origin origin;
  ByteQueue input;
  SessionId session;
  tree::SessionInfo info;
  bool read_only;
};

// The requests of one session on one connection, from arrival to reply, in order.
//
// A write goes to the leader as soon as it is admitted. A read waits only for the writes before it,
// and runs before the next is applied. Requests stay in the input until they are answered, so after
// an election the writes that the new history lacks can be submitted again.
class Connection {
 public:
  Connection(ClientsContext& desk, CompletedHandshake visit);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  [[nodiscard]] SessionId session() const { return session_; }
  [[nodiscard]] Socket& socket() const { return socket_; }
  [[nodiscard]] const ConnectionReport& report() const { return report_; }
  [[nodiscard]] std::size_t outstanding() const { return queue_.size(); }
  void reset_traffic() { report_.traffic = {}; }

  // It will say nothing more, so the connection should be closed.
  [[nodiscard]] bool is_finished() const { return finished_; }
  [[nodiscard]] bool wants_input() const;
  // Whether advance() should be called again once output has been sent,
  [[nodiscard]] bool is_congested() const;
  // or else once the server has had a confirmation or finished some writes, or in a new turn.
  [[nodiscard]] bool is_waiting() const;

  void receive(BytesView bytes);
  // Admits and answers all that it can.
  void advance();
  void resubmit();
  void finish() { ending_ = finished_ = true; }

  // Around the applying of this connection's next write.
  void before_write(std::uint64_t serial);
  void after_write(const tree::WriteOutcome& outcome);
  void notify(protocol::EventType type, BytesView path, tree::Acl acl);

 private:
  enum class Kind : std::uint8_t {
    write,
    repeat,  // A write that an earlier connection got applied.
    read,
    sync,
    refused,  // A write or a sync on a read-only connection.
    failed_login,
    unknown,
    answered,  // Out of turn, as pings are.
  };

  struct Pending {
    protocol::RequestHeader header;
    Kind kind;
    std::uint32_t size;  // Of its frame, with the length.
    Instant arrival;
    std::uint64_t serial = 0;        // Of a write or a repeat.
    std::uint64_t confirmation = 0;  // That a sync waits for.
    protocol::Error error{};         // Of a failed login.
  };

  struct Heartbeat {
    std::uint64_t confirmation;
    protocol::Heartbeat body;
  };

  [[nodiscard]] BytesView unadmitted() const { return input_.unread().substr(admitted_bytes_); }
  [[nodiscard]] static BytesView body_of(const Pending& request, BytesView input);
  [[nodiscard]] bool is_served() const {
    return desk_.service == (read_only_ ? Service::read_only : Service::full);
  }
  [[nodiscard]] bool is_at_front(Kind kind) const {
    return !queue_.empty() && queue_.front().kind == kind;
  }
  [[nodiscard]] bool has_had_its_share() const;
  [[nodiscard]] bool is_too_far_behind() const;
  [[nodiscard]] bool waits_for_room() const;
  [[nodiscard]] std::size_t awaited_bytes() const;
  void count_buffers();
  [[nodiscard]] std::size_t forwarded_size(const Pending& write) const;

  bool admit_next();
  [[nodiscard]] bool may_admit(protocol::Opcode opcode) const;
  [[nodiscard]] bool is_within_limit(BytesView input) const;
  void classify(Pending& request, BytesView body);
  void admit_write(Pending& request, BytesView body);
  void admit_ping(BytesView body);
  void authenticate(std::int32_t xid, BytesView body);
  void exchange_sasl(Pending& request, BytesView body);
  void fail_authentication();
  void submit(const Pending& write, BytesView body);

  [[nodiscard]] bool is_ready(const Pending& request) const;
  void answer_ready();
  void answer_front();
  void answer_read(const Pending& request);
  void answer_heartbeats();
  void reply(const protocol::ReplyHeader& header, BytesView body = {});
  void count_sent();
  void pop_front();
  void renew_session();
  void refuse_watch();
  void give_up(std::string_view reason);

  ClientsContext& desk_;
  Socket& socket_;
  SessionId session_;
  Zxid generation_;
  bool extended_;
  bool read_only_;
  std::uint64_t last_admitted_serial_;
  ConnectionReport report_;
  Credentials credentials_;

  ByteQueue input_;
  std::size_t admitted_bytes_ = 0;
  std::deque<Pending> queue_;
  std::size_t queued_writes_ = 0;
  std::vector<Heartbeat> heartbeats_;
  std::uint64_t renewed_in_round_ = 0;
  std::uint64_t turn_ = 0;
  std::size_t effort_ = 0;      // In that turn,
  std::size_t read_bytes_ = 0;  // and the size of its reads' replies.
  std::size_t awaited_at_last_move_ = 0;
  bool has_room_for_frame_ = false;  // For the one that is arriving.
  bool overflowed_ = false;
  bool was_refused_a_watch_ = false;
  bool ending_ = false;  // Nothing more is admitted.
  bool finished_ = false;
};

}  // namespace covey::server
