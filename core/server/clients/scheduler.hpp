#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <functional>
#include <memory>
#include <queue>
#include <utility>
#include <vector>

#include "core/server/clients/connection.hpp"
#include "core/server/clients/event_backpressure.hpp"

namespace covey::server {

// A connection, and the queues of the Scheduler that it is in.
struct ScheduledConnection : Connection {
  using Connection::Connection;

  bool is_retired = false;  // It has stopped, and waits to be freed.
  bool is_woken = false;
  bool is_in_backlog = false;
  bool is_delivering = false;  // It is in the queue for deliveries.
  bool awaits_room = false;    // Its events wait for its socket.
  BlockedSet awaited_budgets;
  std::uint64_t awaited_read_index = 0;
  EventNumber awaited_fan_out = 0;
  Instant deadline = kNever;
  Work virtual_time{};  // Its place in the backlog: the more work it has had, the later.
};

// Holds the connections that have a session, and shares each turn among them.
//
// A connection that has been woken gets a short pass over its small requests. If it has more to do,
// it joins the backlog, which has its own share of the turn. A ping or a small read therefore never
// waits for other connections' large requests. In the backlog, the connection that has had the
// least work goes first (start-time fair queueing). A blocked connection is not visited again until
// the cause has gone.
class Scheduler {
 public:
  // This is called for a connection that has finished and has written all its output.
  using OnDrained = std::function<void(ScheduledConnection&)>;
  using Connections = boost::unordered_flat_map<ConnectionId, std::unique_ptr<ScheduledConnection>>;

  Scheduler(ClientsContext& clients, OnDrained on_drained)
      : clients_(clients), context_(clients.context), on_drained_(std::move(on_drained)) {}

  ScheduledConnection& add(CompletedHandshake handshake);
  void remove(ConnectionId id);
  [[nodiscard]] ScheduledConnection* find(ConnectionId id) const;
  [[nodiscard]] const Connections& connections() const { return connections_; }

  // Serves the connection at once, unless others are waiting.
  void received(ScheduledConnection& connection);
  // Call this when something has happened that may let the connection go on.
  void wake(ScheduledConnection& connection);
  // Gives a woken connection its short pass now, because it is about to be closed.
  void serve_before_close(ScheduledConnection& connection);
  // Call this when some output has been sent. Returns true if that has unblocked the connection.
  bool sent(ScheduledConnection& connection);

  void begin_turn();
  // Serves the waiting connections, and delivers events, for as long as the turn has time.
  void advance();
  void end_turn();

 private:
  // A queue that yields the connection with the least key first.
  template <typename Key>
  using ByKey = std::priority_queue<std::pair<Key, ConnectionId>,
                                    std::vector<std::pair<Key, ConnectionId>>, std::greater<>>;
  static constexpr std::array kBudgets{Blocked::write_budget, Blocked::request_budget,
                                       Blocked::reply_budget};

  [[nodiscard]] Work share(int parts) const;
  [[nodiscard]] bool may_leave_budget_queue(std::size_t budget) const;
  [[nodiscard]] bool has_backlog() const;
  ScheduledConnection* take_from_backlog();

  void serve(ScheduledConnection& connection, Connection::Pass pass);
  void add_to_backlog(ScheduledConnection& connection, bool in_next_turn);
  void schedule_deadline(ScheduledConnection& connection);
  void handle_deadlines();

  void schedule_delivery(ScheduledConnection& connection);
  void set_awaits_room(ScheduledConnection& connection, bool awaits_room);
  void fan_out();
  void deliver(ScheduledConnection& connection);
  [[nodiscard]] std::size_t event_window() const;

  ClientsContext& clients_;
  Context& context_;
  OnDrained on_drained_;
  Connections connections_;
  EventBackpressure backpressure_{context_, clients_.forwarder};

  // A queue may name a connection that has gone, or that has since been served for another reason.
  std::deque<ConnectionId> woken_;
  ByKey<Work> backlog_;
  std::vector<ConnectionId> next_turn_;  // These join the backlog when the next turn begins.
  std::array<std::deque<ConnectionId>, kBudgets.size()> budget_queues_;
  ByKey<std::uint64_t> read_indexes_;
  ByKey<Instant> deadlines_;
  std::deque<ConnectionId> deliveries_;
  ByKey<EventNumber> fan_outs_;
  std::size_t awaiting_room_ = 0;

  Work virtual_time_{};         // That of the connection that last left the backlog.
  std::size_t last_queue_ = 0;  // The budgets' queues and the backlog take turns.
};

}  // namespace covey::server
