#pragma once

#include <string_view>
#include <vector>

#include "core/server/auth/credentials.hpp"
#include "core/server/clients/connection_stats.hpp"
#include "core/server/clients/flow_control.hpp"
#include "core/server/clients/reads.hpp"
#include "core/server/replication/leader_forwarder.hpp"

namespace covey::server {

// What the server offers its clients at present.
enum class Service : std::uint8_t {
  full,
  suspended,  // There is no leader, and connections are held while one is elected.
  refused,    // There has been no leader for longer than leaderlessGraceMs.
  read_only,
};

// What all the client connections of one server share.
struct ClientsContext {
  Context& context;
  Sockets& sockets;
  LeaderForwarder& forwarder;
  ChildListCache child_lists;
  Watches watches{context.options.max_watches};
  SharedBudgets budgets{context, sockets};
  ServerStats stats;
  Service service = Service::suspended;
};

// What the Handshaker passes on once it has given a connection a session.
struct CompletedHandshake {
  Socket& socket;
  Origin origin;
  ByteQueue input;
  SessionId session;
  tree::SessionInfo info;
  bool read_only;
};

// Runs the requests of one session on one connection. RequestQueue keeps them in order, FlowControl
// says when they may run, Credentials handles logins, and ConnectionStats counts them.
//
// A write goes to the leader as soon as it is admitted. A read waits only for the writes before it,
// and runs before the next write is applied.
class Connection {
 public:
  Connection(ClientsContext& clients, CompletedHandshake handshake);
  ~Connection() { clients_.watches.remove_all(socket_.id); }

  [[nodiscard]] SessionId session() const { return session_; }
  [[nodiscard]] Socket& socket() const { return socket_; }
  [[nodiscard]] const FlowControl& flow() const { return flow_; }
  [[nodiscard]] ConnectionStats& stats() { return stats_; }
  // A finished connection sends nothing more, and should be closed.
  [[nodiscard]] bool is_finished() const { return finished_; }
  void finish() { ending_ = finished_ = true; }

  void receive(BytesView bytes);
  // Admits and answers all that it can. Returns true if the caller must retry, because the
  // connection waits for something that sends no wake-up, such as a shared budget or a read index.
  bool advance();
  // Submits the unanswered writes to a new leader.
  void resubmit();

  // Call these two just before and after this connection's next write is applied.
  void before_write(std::uint64_t serial);
  void after_write(const tree::WriteOutcome& outcome);
  void notify(protocol::EventType type, BytesView path, tree::Acl acl);

 private:
  struct PendingHeartbeat {
    std::uint64_t read_index;
    protocol::Heartbeat body;
  };

  [[nodiscard]] bool is_served() const {
    return clients_.service == (read_only_ ? Service::read_only : Service::full);
  }
  [[nodiscard]] std::size_t forwarded_size(const QueuedRequest& write) const {
    return write.size + credentials_.identities().encoded.size();
  }

  bool admit_next();
  void start(QueuedRequest& request, protocol::Handling handling, BytesView body);
  void start_write(const QueuedRequest& request, BytesView body);
  void start_ping(BytesView body);
  void log_in(QueuedRequest& request, BytesView body);
  void submit(const QueuedRequest& write, BytesView body);

  [[nodiscard]] bool front_is_ready() const;
  void answer_ready();
  void answer_front();
  void answer_read(protocol::RequestHeader header);
  void answer_heartbeats();
  void reply(const protocol::ReplyHeader& header, BytesView body = {});
  void pop_front();

  void renew_session();
  void report_refused_watch();
  void fail_authentication();
  void finish_with_warning(std::string_view reason);

  ClientsContext& clients_;
  Context& context_;
  Socket& socket_;
  SessionId session_;
  Zxid generation_;
  bool extended_;  // The client uses Covey's extensions to the protocol.
  bool read_only_;
  Credentials credentials_;
  ConnectionStats stats_;
  RequestQueue queue_;
  FlowControl flow_;

  std::vector<PendingHeartbeat> heartbeats_;
  std::uint64_t renewed_in_round_ = 0;
  bool events_overflowed_ = false;
  bool was_refused_a_watch_ = false;
  bool ending_ = false;  // No more requests are admitted.
  bool finished_ = false;
};

}  // namespace covey::server
