#include "core/server/clients/connection_table.hpp"

#include <algorithm>
#include <utility>

namespace covey::server {

ConnectionTable::ConnectionTable(Context& context, Sockets& sockets, LeaderForwarder& forwarder)
    : desk_{context, sockets, forwarder},
      handshaker_(
          desk_, [this](CompletedHandshake visit) { add(std::move(visit)); },
          [this](const Origin& origin) { leave(origin); }),
      grace_ends_(context.now + context.options.leaderless_grace) {}

ConnectionId ConnectionTable::accept(Origin origin) {
  const std::string address = origin.ip_address;
  const Options& options = desk_.context.options;
  Socket& socket = desk_.sockets.open(/*is_peer=*/false);
  const auto exceeds = [exempt = origin.is_local_admin](std::size_t count, std::size_t limit) {
    return limit > 0 && count > limit && !exempt;
  };
  const bool too_many = exceeds(++connections_, options.max_connections);
  const bool too_many_here = exceeds(++per_address_[address], options.max_connections_per_address);
  handshaker_.enter(socket, std::move(origin));
  if (too_many || too_many_here) {
    ++desk_.context.metrics.refusals.connections;
    desk_.context.logger().warning(
        "refusing a connection from {}: {} is {}", address,
        too_many ? "maxCnxns" : "maxClientCnxns",
        too_many ? options.max_connections : options.max_connections_per_address);
    handshaker_.dismiss(socket.id);
  }
  return socket.id;
}

void ConnectionTable::leave(const Origin& origin) {
  --connections_;
  if (--per_address_.at(origin.ip_address) == 0) {
    per_address_.erase(origin.ip_address);
  }
}

void ConnectionTable::receive(ConnectionId id, BytesView bytes) {
  if (Client* client = find(id)) {
    client->pipeline.receive(bytes);
    advance(*client);
  } else if (handshaker_.has(id)) {
    handshaker_.receive(id, bytes);
  }
}

void ConnectionTable::input_ended(ConnectionId id) {
  if (Client* client = find(id)) {
    remove(*client);
  } else if (handshaker_.has(id)) {
    handshaker_.input_ended(id);
  }
}

void ConnectionTable::close(ConnectionId id) {
  if (Client* client = find(id)) {
    remove(*client);
  } else if (handshaker_.has(id)) {
    handshaker_.dismiss(id);
  }
}

bool ConnectionTable::wants_input(ConnectionId id) const {
  const Client* client = find(id);
  return client != nullptr ? client->reading : handshaker_.has(id) && handshaker_.wants_input(id);
}

bool ConnectionTable::sent(ConnectionId id) {
  Client* client = find(id);
  if (client == nullptr || !client->congested || client->pipeline.is_congested()) {
    return false;
  }
  make_due(*client);
  return true;
}

void ConnectionTable::send_partial_response(ConnectionId id, BytesView bytes) {
  if (handshaker_.has(id)) {
    handshaker_.send_partial_response(id, bytes);
  }
}

void ConnectionTable::send_final_response(ConnectionId id, BytesView text) {
  if (handshaker_.has(id)) {
    handshaker_.send_final_response(id, text);
  }
}

void ConnectionTable::apply(const storage::LogEntry& entry) {
  tree::for_each_transaction(entry.payload(), entry.first(),
                             [this](const tree::Transaction& transaction) { apply(transaction); });
}

void ConnectionTable::apply(const tree::Transaction& transaction) {
  // A connection holds a session from its own admission to the next, so the writes are all its own.
  const auto* write = std::get_if<tree::ClientWrite>(&transaction.header);
  Client* writer = write != nullptr ? holder_of(write->session) : nullptr;
  if (writer != nullptr && !writer->pipeline.is_finished()) {
    writer->pipeline.before_write(write->serial.serial);
  }
  if (writer != nullptr && writer->pipeline.is_finished()) {
    remove(*std::exchange(writer, nullptr));
  }
  const tree::WriteOutcome outcome =
      desk_.context.state->apply(transaction, *this, writer != nullptr);
  if (writer != nullptr) {
    writer->pipeline.after_write(outcome);
    make_due(*writer);
  } else if (const auto* open = std::get_if<tree::OpenSession>(&transaction.header)) {
    if (Client* fenced = holder_of(open->session)) {
      remove(*fenced);
    }
    handshaker_.admit(*open);
  } else if (const auto* rejection = std::get_if<tree::RejectSession>(&transaction.header)) {
    handshaker_.reject(*rejection);
  }
}

void ConnectionTable::add(CompletedHandshake visit) {
  const bool holds_session = !visit.read_only;
  auto client = std::make_unique<Client>(desk_, std::move(visit));
  if (holds_session) {
    holders_.emplace(client->pipeline.session(), client.get());
  }
  make_due(*client);
  clients_.emplace(client->id, std::move(client));
}

void ConnectionTable::node_changed(protocol::EventType type, BytesView path, tree::Acl acl) {
  if (type == protocol::EventType::children_changed) {
    desk_.child_lists.children_changed(path);
  }
  for (const ConnectionId id : desk_.watches.trigger(type, path)) {
    Client& client = *clients_.at(id);
    client.pipeline.notify(type, path, acl);
    make_due(client);
  }
}

// The connection may yet have to reply to its own close, so it is removed a little later.
void ConnectionTable::session_ended(SessionId session) {
  if (Client* client = holder_of(session)) {
    client->pipeline.finish();
    make_due(*client);
  }
}

void ConnectionTable::passed_soft_quota(BytesView root, tree::Usage usage) {
  desk_.context.logger().warning("{} has passed its quota, with {} nodes and {} bytes",
                                 printable(root), usage.count, usage.bytes);
}

void ConnectionTable::resume_service() {
  if (std::exchange(desk_.service, Service::full) == Service::read_only) {
    close_sessions();
  }
  handshaker_.resubmit();
  for (const ConnectionId id : all()) {
    Client& client = *clients_.at(id);
    client.pipeline.resubmit();
    make_due(client);
  }
}

void ConnectionTable::suspend_service() {
  desk_.service = Service::suspended;
  grace_ends_ = desk_.context.now + desk_.context.options.leaderless_grace;
}

void ConnectionTable::close_sessions() {
  desk_.child_lists.clear();  // Whatever replaces the tree also closes the sessions.
  handshaker_.dismiss_handshakes();
  for (const ConnectionId id : all()) {
    remove(*clients_.at(id));
  }
}

void ConnectionTable::advance() {
  for (const ConnectionId id : std::exchange(waiting_, {})) {
    if (Client* client = find(id)) {
      client->waiting = false;
      make_due(*client);
    }
  }
  for (const ConnectionId id : due_) {
    if (Client* client = find(id)) {
      client->due = false;
      advance(*client);
    }
  }
  due_.clear();
}

void ConnectionTable::advance(Client& client) {
  Connection& pipeline = client.pipeline;
  pipeline.advance();
  if (pipeline.is_finished()) {
    remove(client);
    return;
  }
  client.congested = pipeline.is_congested();
  requests_were_spent_ = requests_were_spent_ || desk_.requests.is_full();
  if (pipeline.is_waiting() && !std::exchange(client.waiting, true)) {
    waiting_.push_back(client.id);
  }
  const bool was_reading = std::exchange(client.reading, pipeline.wants_input());
  if (client.reading && !was_reading) {
    desk_.context.effects.readable.push_back(client.id);
  }
}

void ConnectionTable::close_hoarders(const MemoryBudget& budget, std::string_view fault) {
  Context& context = desk_.context;
  for (const ConnectionId id : budget.stalled_connections(context.now)) {
    ++context.metrics.refusals.slow_clients;
    context.logger().warning(
        "closing the connection of session {:#x}: {}, and maxBufferedBytes is {}",
        raw(session_of(id)), fault, context.options.max_buffered_bytes);
    close(id);
    desk_.sockets.close(id);
  }
  context.wake_by(budget.next_check(context.now));
}

void ConnectionTable::end_turn(bool has_data) {
  close_hoarders(desk_.requests, "it has stopped in the middle of its requests");
  close_hoarders(desk_.sockets.replies(), "it has stopped reading");
  // Those who came before the one that made room have not seen it.
  if (std::exchange(requests_were_spent_, desk_.requests.is_full()) && !requests_were_spent_) {
    desk_.context.wake_by(desk_.context.now);
  }
  handshaker_.end_turn();
  if (desk_.service == Service::read_only && !has_data) {
    close_sessions();
    desk_.service = Service::refused;
  }
  if (desk_.service != Service::suspended) {
    return;
  }
  if (desk_.context.now < grace_ends_) {
    desk_.context.wake_by(grace_ends_);
    return;
  }
  close_sessions();
  desk_.service =
      desk_.context.options.read_only_mode && has_data ? Service::read_only : Service::refused;
}

void ConnectionTable::make_due(Client& client) {
  if (!std::exchange(client.due, true)) {
    due_.push_back(client.id);
  }
}

void ConnectionTable::remove(Client& client) {
  Socket& socket = client.pipeline.socket();
  leave(client.pipeline.report().origin);
  holders_.erase(client.pipeline.session());
  clients_.erase(socket.id);
  desk_.sockets.close_when_sent(socket);
}

ConnectionTable::Client* ConnectionTable::find(ConnectionId id) const {
  const auto found = clients_.find(id);
  return found == clients_.end() ? nullptr : found->second.get();
}

ConnectionTable::Client* ConnectionTable::holder_of(SessionId session) const {
  const auto found = holders_.find(session);
  return found == holders_.end() ? nullptr : found->second;
}

std::vector<ConnectionId> ConnectionTable::all() const {
  std::vector<ConnectionId> ids;
  ids.reserve(clients_.size());
  for (const auto& [id, client] : clients_) {
    ids.push_back(id);
  }
  return ids;
}

SessionId ConnectionTable::session_of(ConnectionId id) const {
  const Client* client = find(id);
  return client == nullptr ? SessionId{} : client->pipeline.session();
}

void ConnectionTable::report(Report& report) const {
  desk_.watches.report(report);
  report.connections = connections_;
  report.outstanding = desk_.outstanding;
  report.traffic = desk_.traffic;
}

std::vector<ConnectionReport> ConnectionTable::connections() const {
  std::vector<ConnectionReport> connections;
  for (const auto& [id, client] : clients_) {
    connections.push_back(client->pipeline.report());
    connections.back().outstanding = client->pipeline.outstanding();
  }
  handshaker_.report(connections);
  return connections;
}

std::vector<WatchReport> ConnectionTable::watches() const {
  std::vector<WatchReport> watches;
  desk_.watches.for_each(
      [&](ConnectionId id, const Bytes& path) { watches.push_back({session_of(id), path}); });
  return watches;
}

void ConnectionTable::reset_connection_traffic() {
  for (const auto& [id, client] : clients_) {
    client->pipeline.reset_traffic();
  }
}

}  // namespace covey::server
