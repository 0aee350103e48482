#include "core/server/clients/connection_table.hpp"

#include <functional>
#include <utility>

namespace covey::server {

ConnectionTable::ConnectionTable(Context& context, Sockets& sockets, LeaderForwarder& forwarder)
    : clients_{context, sockets, forwarder},
      context_(context),
      handshaker_(clients_, std::bind_front(&ConnectionTable::add, this),
                  std::bind_front(&ConnectionTable::uncount, this)),
      grace_ends_(context.now + context.options.leaderless_grace) {}

ConnectionId ConnectionTable::accept(Origin origin) {
  const std::string address = origin.ip_address;
  const Options& options = context_.options;
  Socket& socket = clients_.sockets.open(/*is_peer=*/false);
  const auto exceeds = [exempt = origin.is_local_admin](std::size_t count, std::size_t limit) {
    return limit > 0 && count > limit && !exempt;
  };
  const bool too_many = exceeds(++count_, options.max_connections);
  const bool too_many_here =
      exceeds(++count_by_address_[address], options.max_connections_per_address);
  handshaker_.add(socket, std::move(origin));
  if (too_many || too_many_here) {
    ++context_.metrics.refusals.connections;
    context_.logger().warning(
        "refusing a connection from {}: the limit {} is {}", address,
        too_many ? "maxCnxns" : "maxClientCnxns",
        too_many ? options.max_connections : options.max_connections_per_address);
    handshaker_.close(socket.id);
  }
  return socket.id;
}

void ConnectionTable::uncount(const Origin& origin) {
  --count_;
  if (--count_by_address_.at(origin.ip_address) == 0) {
    count_by_address_.erase(origin.ip_address);
  }
}

void ConnectionTable::add(CompletedHandshake handshake) {
  const bool owns_session = !handshake.read_only;
  std::unique_ptr<ScheduledConnection>& connection = by_id_[handshake.socket.id];
  connection = std::make_unique<ScheduledConnection>(clients_, std::move(handshake));
  if (owns_session) {
    by_session_.emplace(connection->session(), connection.get());
  }
  make_due(*connection);
}

void ConnectionTable::remove(Connection& connection) {
  Socket& socket = connection.socket();
  uncount(connection.stats().report().origin);
  by_session_.erase(connection.session());
  by_id_.erase(socket.id);
  clients_.sockets.close_when_sent(socket);
}

void ConnectionTable::receive(ConnectionId id, BytesView bytes) {
  if (auto* connection = find(id)) {
    connection->receive(bytes);
    advance(*connection);
  } else {
    handshaker_.receive(id, bytes);
  }
}

void ConnectionTable::close(ConnectionId id) {
  if (auto* connection = find(id)) {
    remove(*connection);
  } else {
    handshaker_.close(id);
  }
}

bool ConnectionTable::wants_input(ConnectionId id) const {
  const auto* connection = find(id);
  return connection != nullptr ? connection->flow().wants_input() : handshaker_.wants_input(id);
}

bool ConnectionTable::sent(ConnectionId id) {
  auto* connection = find(id);
  if (connection == nullptr || !connection->flow().has_drained()) {
    return false;
  }
  make_due(*connection);
  return true;
}

void ConnectionTable::apply(const storage::LogEntry& entry) {
  tree::for_each_transaction(entry.payload(), entry.first(),
                             [this](const tree::Transaction& transaction) { apply(transaction); });
}

void ConnectionTable::apply(const tree::Transaction& transaction) {
  // A connection owns its session until the session's next OpenSession is applied. So if the
  // session has a connection here, that connection sent this write.
  const auto* write = std::get_if<tree::ClientWrite>(&transaction.header);
  auto* writer = write != nullptr ? find(write->session) : nullptr;
  if (writer != nullptr && !writer->is_finished()) {
    writer->before_write(write->serial.serial);
  }
  if (writer != nullptr && writer->is_finished()) {
    remove(*std::exchange(writer, nullptr));
  }
  const tree::WriteOutcome outcome = context_.state->apply(transaction, *this, writer != nullptr);
  if (writer != nullptr) {
    writer->after_write(outcome);
    make_due(*writer);
  } else if (const auto* open = std::get_if<tree::OpenSession>(&transaction.header)) {
    if (auto* fenced = find(open->session)) {
      remove(*fenced);
    }
    handshaker_.apply(*open);
  } else if (const auto* rejection = std::get_if<tree::RejectSession>(&transaction.header)) {
    handshaker_.apply(*rejection);
  }
}

void ConnectionTable::node_changed(protocol::EventType type, BytesView path, tree::Acl acl) {
  if (type == protocol::EventType::children_changed) {
    clients_.child_lists.children_changed(path);
  }
  for (const ConnectionId id : clients_.watches.trigger(type, path)) {
    ScheduledConnection& watcher = *by_id_.at(id);
    watcher.notify(type, path, acl);
    make_due(watcher);
  }
}

// The connection may still have to answer its own close_session, so advance() removes it later.
void ConnectionTable::session_ended(SessionId session) {
  if (auto* connection = find(session)) {
    connection->finish();
    make_due(*connection);
  }
}

void ConnectionTable::passed_soft_quota(BytesView root, tree::Usage usage) {
  context_.logger().warning("{} has passed its soft quota, with {} nodes and {} bytes",
                            printable(root), usage.count, usage.bytes);
}

void ConnectionTable::resume_service() {
  if (std::exchange(clients_.service, Service::full) == Service::read_only) {
    close_session_connections();
  }
  handshaker_.resubmit();
  for (const auto& [id, connection] : by_id_) {
    connection->resubmit();
    make_due(*connection);
  }
}

void ConnectionTable::suspend_service() {
  clients_.service = Service::suspended;
  grace_ends_ = context_.now + context_.options.leaderless_grace;
}

void ConnectionTable::close_session_connections() {
  clients_.child_lists.clear();  // Whatever replaces the tree also calls this function.
  handshaker_.close_handshakes();
  for (auto next = by_id_.begin(); next != by_id_.end();) {
    remove(*(next++)->second);
  }
}

void ConnectionTable::make_due(ScheduledConnection& connection) {
  if (!std::exchange(connection.is_in_due, true)) {
    due_.push_back(connection.socket().id);
  }
}

void ConnectionTable::advance() {
  for (const ConnectionId id : std::exchange(retries_, {})) {
    if (auto* connection = find(id)) {
      connection->is_in_retries = false;
      make_due(*connection);
    }
  }
  for (const ConnectionId id : due_) {
    if (auto* connection = find(id)) {
      connection->is_in_due = false;
      advance(*connection);
    }
  }
  due_.clear();
}

void ConnectionTable::advance(ScheduledConnection& connection) {
  const bool must_retry = connection.advance();
  if (connection.is_finished()) {
    remove(connection);
  } else if (must_retry && !std::exchange(connection.is_in_retries, true)) {
    retries_.push_back(connection.socket().id);
  }
}

void ConnectionTable::close_stalled(const MemoryBudget& budget, std::string_view reason) {
  for (const ConnectionId id : budget.stalled_connections(context_.now)) {
    ++context_.metrics.refusals.slow_clients;
    context_.logger().warning(
        "closing the connection of session {:#x}: {}, and maxBufferedBytes is {}",
        raw(session_of(id)), reason, context_.options.max_buffered_bytes);
    close(id);
    clients_.sockets.close(id);
  }
  context_.wake_by(budget.next_check(context_.now));
}

void ConnectionTable::end_turn(bool has_data) {
  close_stalled(clients_.budgets.requests, "it has stopped in the middle of its requests");
  close_stalled(clients_.sockets.replies(), "it has stopped reading");
  clients_.budgets.end_turn();
  handshaker_.end_turn();
  const bool is_suspended = clients_.service == Service::suspended;
  if (is_suspended && context_.now < grace_ends_) {
    context_.wake_by(grace_ends_);
  } else if (is_suspended || (is_read_only() && !has_data)) {
    close_session_connections();
    clients_.service =
        context_.options.read_only_mode && has_data ? Service::read_only : Service::refused;
  }
}

ConnectionTable::ScheduledConnection* ConnectionTable::find(ConnectionId id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second.get();
}

ConnectionTable::ScheduledConnection* ConnectionTable::find(SessionId session) const {
  const auto found = by_session_.find(session);
  return found == by_session_.end() ? nullptr : found->second;
}

SessionId ConnectionTable::session_of(ConnectionId id) const {
  const auto* connection = find(id);
  return connection == nullptr ? SessionId{} : connection->session();
}

void ConnectionTable::report(Report& report) const {
  clients_.watches.report(report);
  report.connections = count_;
  report.outstanding = clients_.stats.outstanding;
  report.traffic = clients_.stats.traffic;
}

std::vector<ConnectionReport> ConnectionTable::connections() const {
  std::vector<ConnectionReport> connections;
  for (const auto& [id, connection] : by_id_) {
    connections.push_back(connection->stats().report());
  }
  handshaker_.report(connections);
  return connections;
}

void ConnectionTable::reset_connection_traffic() {
  for (const auto& [id, connection] : by_id_) {
    connection->stats().reset_traffic();
  }
}

}  // namespace covey::server
