#include "core/server/clients/scheduler.hpp"

#include <algorithm>

#include "core/server/slice.hpp"

namespace covey::server {
namespace {

// A pass gets one of this many parts of its task's share. A short pass is a few small requests.
constexpr int kPassesPerSlice = 4;
constexpr int kShortPassesPerSlice = 1000;

// A watcher's socket is filled with events up to a window of this size.
constexpr std::size_t kMinEventWindow = 16 * kKiB;
constexpr std::size_t kMaxEventWindow = 512 * kKiB;

}  // namespace

ScheduledConnection& Scheduler::add(CompletedHandshake handshake) {
  std::unique_ptr<ScheduledConnection>& connection = connections_[handshake.socket.id];
  connection = std::make_unique<ScheduledConnection>(clients_, std::move(handshake));
  wake(*connection);
  return *connection;
}

void Scheduler::remove(ConnectionId id) {
  set_awaits_room(*connections_.at(id), false);
  connections_.erase(id);
}

ScheduledConnection* Scheduler::find(ConnectionId id) const {
  const auto found = connections_.find(id);
  return found == connections_.end() ? nullptr : found->second.get();
}

Work Scheduler::share(int parts) const {
  return std::max(Work{1}, context_.options.slice_work / parts);
}

void Scheduler::received(ScheduledConnection& connection) {
  // Room for replies appears between turns, and belongs to those that have waited for it.
  const bool is_first =
      woken_.empty() && !connection.is_in_backlog && budget_queues_.back().empty();
  static_assert(kBudgets.back() == Blocked::reply_budget);
  if (Slice slice(context_, Task::requests); is_first && slice.has_time()) {
    serve(connection, {share(kPassesPerSlice)});
  } else {
    connection.wait();
    schedule_deadline(connection);
    wake(connection);
  }
}

void Scheduler::wake(ScheduledConnection& connection) {
  if (!std::exchange(connection.is_woken, true)) {
    woken_.push_back(connection.id());
  }
}

void Scheduler::serve_before_close(ScheduledConnection& connection) {
  if (connection.is_woken) {
    const Slice slice(context_, Task::requests);
    serve(connection, {share(kShortPassesPerSlice), /*small_only=*/true});
  }
}

bool Scheduler::sent(ScheduledConnection& connection) {
  connection.flow().note_progress();
  const bool has_room =
      connection.awaits_room && connection.socket().output.size() < kMinEventWindow;
  if (has_room) {
    set_awaits_room(connection, false);
    schedule_delivery(connection);
  }
  // A connection without output may have small replies even while the reply budget is full.
  const bool has_drained = connection.flow().has_drained() ||
                           (connection.awaited_budgets.contains(Blocked::reply_budget) &&
                            connection.socket().unsent_bytes() == 0);
  if (has_drained) {
    wake(connection);
  }
  return has_room || has_drained;
}

void Scheduler::begin_turn() {
  ++clients_.budgets.turn;
  for (const ConnectionId id : next_turn_) {
    if (ScheduledConnection* connection = find(id)) {
      connection->is_in_backlog = false;
      add_to_backlog(*connection, /*in_next_turn=*/false);
    }
  }
  next_turn_.clear();
}

void Scheduler::advance() {
  handle_deadlines();
  const std::uint64_t confirmed = clients_.forwarder.confirmed_read_index();
  for (; !read_indexes_.empty() && read_indexes_.top().first <= confirmed; read_indexes_.pop()) {
    context_.charge(cost::kVisit);
    if (ScheduledConnection* connection = find(read_indexes_.top().second)) {
      wake(*connection);
    }
  }
  for (Slice slice(context_, Task::requests); !woken_.empty() && slice.has_time();) {
    ScheduledConnection* connection = find(woken_.front());
    woken_.pop_front();
    if (connection != nullptr) {
      connection->is_woken = false;
      serve(*connection, {share(kShortPassesPerSlice), /*small_only=*/true});
    }
  }
  for (Slice slice(context_, Task::backlog); has_backlog() && slice.has_time();) {
    if (ScheduledConnection* connection = take_from_backlog()) {
      serve(*connection, {share(kPassesPerSlice)});
    }
  }
  fan_out();
  for (Slice slice(context_, Task::events); !deliveries_.empty() && slice.has_time();) {
    ScheduledConnection* connection = find(deliveries_.front());
    deliveries_.pop_front();
    if (connection != nullptr) {
      connection->is_delivering = false;
      deliver(*connection);
    }
  }
}

void Scheduler::end_turn() {
  if (!woken_.empty() || has_backlog() || !next_turn_.empty() || !deliveries_.empty() ||
      clients_.watches.needs_fan_out()) {
    context_.wake_by(context_.now);
  }
  if (!deadlines_.empty()) {
    context_.wake_by(deadlines_.top().first);
  }
}

bool Scheduler::may_leave_budget_queue(std::size_t budget) const {
  return !budget_queues_.at(budget).empty() && !clients_.budgets.is_full(kBudgets.at(budget));
}

bool Scheduler::has_backlog() const {
  for (std::size_t budget = 0; budget < kBudgets.size(); ++budget) {
    if (may_leave_budget_queue(budget)) {
      return true;
    }
  }
  return !backlog_.empty();
}

// Returns null if the connection has gone, or if the queue whose turn it was has none to give.
ScheduledConnection* Scheduler::take_from_backlog() {
  last_queue_ = (last_queue_ + 1) % (kBudgets.size() + 1);
  ScheduledConnection* connection = nullptr;
  if (last_queue_ < kBudgets.size() && may_leave_budget_queue(last_queue_)) {
    std::deque<ConnectionId>& queue = budget_queues_.at(last_queue_);
    connection = find(queue.front());
    queue.pop_front();
    if (connection != nullptr) {
      connection->awaited_budgets.erase(kBudgets.at(last_queue_));
    }
  } else if (last_queue_ == kBudgets.size() && !backlog_.empty()) {
    virtual_time_ = backlog_.top().first;
    connection = find(backlog_.top().second);
    backlog_.pop();
    if (connection != nullptr) {
      connection->is_in_backlog = false;
    }
  }
  return connection;
}

void Scheduler::serve(ScheduledConnection& connection, Connection::Pass pass) {
  const Work before = context_.work();
  context_.charge(cost::kLookup);
  const BlockedSet blocked = connection.advance(pass);
  connection.virtual_time =
      std::max(connection.virtual_time, virtual_time_) + (context_.work() - before);
  if (connection.is_drained()) {
    on_drained_(connection);
    return;
  }

  if (blocked.contains(Blocked::pass) || blocked.contains(Blocked::turn_share)) {
    add_to_backlog(connection, /*in_next_turn=*/blocked.contains(Blocked::turn_share));
  }
  for (std::size_t index = 0; index < kBudgets.size(); ++index) {
    const Blocked budget = kBudgets.at(index);
    if (blocked.contains(budget) && !connection.awaited_budgets.contains(budget)) {
      connection.awaited_budgets.insert(budget);
      budget_queues_.at(index).push_back(connection.id());
    }
  }
  if (const std::uint64_t index = connection.next_read_index();
      index != 0 && std::exchange(connection.awaited_read_index, index) != index) {
    read_indexes_.emplace(index, connection.id());
  }
  if (connection.outbox().holds_replies() || connection.is_finished()) {
    schedule_delivery(connection);
  }
  schedule_deadline(connection);
}

void Scheduler::add_to_backlog(ScheduledConnection& connection, bool in_next_turn) {
  if (std::exchange(connection.is_in_backlog, true)) {
    return;
  }
  if (in_next_turn) {
    next_turn_.push_back(connection.id());
  } else {
    backlog_.emplace(std::max(connection.virtual_time, virtual_time_), connection.id());
  }
}

void Scheduler::schedule_deadline(ScheduledConnection& connection) {
  if (const Instant deadline = connection.next_deadline(); deadline < connection.deadline) {
    connection.deadline = deadline;
    deadlines_.emplace(deadline, connection.id());
  }
}

void Scheduler::handle_deadlines() {
  for (Slice slice(context_, Task::connections);
       !deadlines_.empty() && deadlines_.top().first <= context_.now && slice.has_time();) {
    const auto [deadline, id] = deadlines_.top();
    deadlines_.pop();
    context_.charge(cost::kLookup);
    if (ScheduledConnection* connection = find(id);
        connection != nullptr && connection->deadline == deadline) {
      connection->deadline = kNever;
      connection->handle_deadline();
      wake(*connection);
    }
  }
}

void Scheduler::schedule_delivery(ScheduledConnection& connection) {
  if (!connection.awaits_room && !std::exchange(connection.is_delivering, true)) {
    deliveries_.push_back(connection.id());
  }
}

void Scheduler::set_awaits_room(ScheduledConnection& connection, bool awaits_room) {
  awaiting_room_ -= std::exchange(connection.awaits_room, awaits_room) ? 1 : 0;
  awaiting_room_ += awaits_room ? 1 : 0;
}

void Scheduler::fan_out() {
  Watches& watches = clients_.watches;
  for (Slice slice(context_, Task::fan_out); watches.needs_fan_out() && slice.has_time();) {
    if (ScheduledConnection* watcher = find(watches.fan_out())) {
      schedule_delivery(*watcher);
    }
  }
  for (; !fan_outs_.empty() && fan_outs_.top().first <= watches.announced(); fan_outs_.pop()) {
    context_.charge(cost::kVisit);
    if (ScheduledConnection* watcher = find(fan_outs_.top().second)) {
      schedule_delivery(*watcher);
    }
  }
}

void Scheduler::deliver(ScheduledConnection& connection) {
  using Awaits = Outbox::Delivery::Awaits;
  context_.charge(2 * cost::kLookup);
  const bool is_far_behind = clients_.watches.lags_by(connection.id(), backpressure_.max_lag());
  const std::size_t before = connection.socket().output.size();
  const Outbox::Delivery delivery =
      connection.outbox().deliver(event_window(), share(kPassesPerSlice));
  if (is_far_behind) {
    backpressure_.add(connection.socket().output.size() - before);
    if (clients_.watches.lags_by(connection.id(), backpressure_.critical_lag())) {
      backpressure_.pause_applying();
    }
  }
  connection.stats().sent(delivery.events);
  clients_.sockets.count_replies(connection.socket());
  set_awaits_room(connection, delivery.awaits == Awaits::room);
  if (delivery.awaits == Awaits::time) {
    schedule_delivery(connection);
  } else if (delivery.awaits == Awaits::fan_out &&
             std::exchange(connection.awaited_fan_out, delivery.announced) != delivery.announced) {
    fan_outs_.emplace(delivery.announced, connection.id());
  } else if (connection.is_drained()) {
    on_drained_(connection);
  }
}

// A few watchers need a large window to keep up with a busy writer. Many must not fill the memory.
std::size_t Scheduler::event_window() const {
  if (clients_.sockets.replies().is_half_full()) {
    return kMinEventWindow;
  }
  const std::size_t lagging = 1 + deliveries_.size() + awaiting_room_;
  return std::clamp(context_.options.max_buffered_bytes / 8 / lagging, kMinEventWindow,
                    kMaxEventWindow);
}

}  // namespace covey::server
