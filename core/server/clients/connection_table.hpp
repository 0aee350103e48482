#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/server/clients/connection.hpp"
#include "core/server/clients/handshaker.hpp"
#include "core/storage/log_entry.hpp"

namespace covey::server {

// All of one server's client connections. It applies committed entries, so that each connection
// gets its replies and events at the right point, and it holds the connections through an election.
class ConnectionTable final : private tree::Listener {
 public:
  ConnectionTable(Context& context, Sockets& sockets, LeaderForwarder& forwarder);

  ConnectionId accept(Origin origin);
  void receive(ConnectionId id, BytesView bytes);
  void input_ended(ConnectionId id);
  void close(ConnectionId id);
  [[nodiscard]] bool wants_input(ConnectionId id) const;
  // True if the connection can go on, now that some of its output has been sent.
  bool sent(ConnectionId id);
  void send_partial_response(ConnectionId id, BytesView bytes);
  void send_final_response(ConnectionId id, BytesView text);

  void apply(const storage::LogEntry& entry);
  // Once all that was forwarded earlier has been applied or never will be.
  void resume_service();
  void suspend_service();
  void close_sessions();

  void begin_turn() { ++desk_.turn; }
  // Lets every connection go on that something has happened to.
  void advance();
  // A server that has never had the cluster's data does not serve it read-only.
  void end_turn(bool has_data);

  [[nodiscard]] SessionId session_of(ConnectionId id) const;
  [[nodiscard]] bool is_read_only() const { return desk_.service == Service::read_only; }
  void report(Report& report) const;
  [[nodiscard]] std::vector<ConnectionReport> connections() const;
  [[nodiscard]] std::vector<WatchReport> watches() const;
  [[nodiscard]] std::vector<WatchedPath> most_watched(std::size_t count) const {
    return desk_.watches.most_watched(count);
  }
  void reset_server_traffic() { desk_.traffic = {}; }
  void reset_connection_traffic();

 private:
  struct Client {
    Client(ClientsContext& desk, CompletedHandshake visit)
        : id(visit.socket.id), pipeline(desk, std::move(visit)) {}

    ConnectionId id;
    Connection pipeline;
    bool reading = false;  // The lobby may have stopped it, so the driver is told to start.
    bool congested = false;
    bool waiting = false;  // In waiting_.
    bool due = false;      // In due_.
  };

  void node_changed(protocol::EventType type, BytesView path, tree::Acl acl) override;
  void session_ended(SessionId session) override;
  void passed_soft_quota(BytesView root, tree::Usage usage) override;
  void apply(const tree::Transaction& transaction);
  void add(CompletedHandshake visit);

  [[nodiscard]] Client* find(ConnectionId id) const;
  [[nodiscard]] Client* holder_of(SessionId session) const;
  [[nodiscard]] std::vector<ConnectionId> all() const;
  void make_due(Client& client);
  void advance(Client& client);
  void remove(Client& client);
  void close_hoarders(const MemoryBudget& budget, std::string_view fault);
  void leave(const Origin& origin);

  ClientsContext desk_;
  Handshaker handshaker_;
  boost::unordered_flat_map<ConnectionId, std::unique_ptr<Client>> clients_;
  boost::unordered_flat_map<SessionId, Client*> holders_;  // Not those that are read-only.
  std::map<std::string, std::size_t> per_address_;
  std::size_t connections_ = 0;
  std::vector<ConnectionId> due_;
  std::vector<ConnectionId> waiting_;
  bool requests_were_spent_ = false;
  Instant grace_ends_;  // While there is no leader.
};

}  // namespace covey::server
