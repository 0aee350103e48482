#include "core/server/replica.hpp"

#include <algorithm>
#include <utility>

#include "core/server/parts.hpp"
#include "core/tree/image.hpp"

namespace covey::server {

Replica::Replica(Options options, Environment environment, Instant now) {
  Recovered recovered = recover(options, environment);
  parts_ = std::make_unique<Parts>(std::move(options), std::move(environment), std::move(recovered),
                                   now);
}

Replica::~Replica() = default;

void Replica::shut_down() {
  parts_->watermarks_.write_now();
}

void Replica::begin_turn(Instant now, WallTime wall_time) {
  parts_->begin_turn(now, wall_time);
}

Effects& Replica::end_turn() {
  return parts_->end_turn();
}

ConnectionId Replica::accept_client(Origin origin) {
  return parts_->clients_.accept(std::move(origin));
}

ConnectionId Replica::accept_peer() {
  return parts_->links_.accept();
}

void Replica::connected(ConnectionId dialled) {
  if (parts_->links_.has(dialled)) {
    parts_->links_.connected(dialled);
  }
}

void Replica::receive(ConnectionId connection, BytesView bytes) {
  if (parts_->links_.has(connection)) {
    parts_->links_.receive(connection, bytes);
  } else {
    parts_->clients_.receive(connection, bytes);
  }
}

void Replica::input_ended(ConnectionId connection) {
  parts_->links_.close(connection);
  parts_->clients_.input_ended(connection);
}

void Replica::disconnected(ConnectionId connection) {
  parts_->links_.close(connection);
  parts_->clients_.close(connection);
  parts_->sockets_.close(connection);
}

bool Replica::wants_input(ConnectionId connection) const {
  return parts_->links_.has(connection) || parts_->clients_.wants_input(connection);
}

BytesView Replica::output(ConnectionId connection) const {
  return parts_->sockets_.unsent(connection);
}

bool Replica::sent(ConnectionId connection, std::size_t bytes) {
  const bool made_room = parts_->sockets_.sent(connection, bytes);
  return parts_->clients_.sent(connection) || made_room;
}

bool Replica::answer(ConnectionId connection, BytesView text) {
  parts_->clients_.answer(connection, text);
  return true;
}

void Replica::tell(ConnectionId connection, BytesView bytes) {
  parts_->clients_.tell(connection, bytes);
}

void Replica::sync(std::uint64_t token) {
  parts_->syncs_.emplace_back(parts_->uplink_.ask_confirmation(), token);
}

void Replica::expire(SessionId session) {
  parts_->uplink_.submit(ExpiryRequest{session});
}

void Replica::snapshot(std::uint64_t token) {
  parts_->snapshotter_.request(token);
}

void Replica::hand_over(ServerId heir) {
  parts_->uplink_.submit(HandoverRequest{heir});
}

void Replica::reconfigure(const wire::ReconfigRequest& request) {
  parts_->uplink_.submit(request);
}

void Replica::raise_feature_level() {
  parts_->uplink_.submit(FeatureLevelRequest{});
}

Diagnosis Replica::diagnosis() const {
  const zab::Node& node = parts_->node_;
  return {node.member().is_rebuilding() ? parts_->reason_to_rebuild_ : "",
          std::string{node.conflict()}, std::string{node.obstacle()}};
}

Report Replica::report() const {
  return parts_->report();
}

const Metrics& Replica::metrics() const {
  return parts_->context_.metrics;
}

std::vector<PeerReport> Replica::peers() const {
  std::vector<PeerReport> peers = parts_->links_.report();
  for (const zab::LearnerState& learner : parts_->node_.learners()) {
    PeerReport& peer = *std::ranges::find(peers, learner.id, &PeerReport::id);
    peer.synced = learner.synced;
    peer.lag = learner.lag;
  }
  return peers;
}

std::vector<WatchedPath> Replica::most_watched(std::size_t count) const {
  return parts_->clients_.most_watched(count);
}

const tree::State& Replica::state() const {
  return *parts_->context_.state;
}

wire::Ensemble Replica::ensemble() const {
  return members_in_force(*parts_->context_.state, parts_->context_.options);
}

std::vector<ConnectionReport> Replica::connections() const {
  return parts_->clients_.connections();
}

std::vector<WatchReport> Replica::watches() const {
  return parts_->clients_.watches();
}

std::vector<SessionReport> Replica::sessions() const {
  const tree::State& state = *parts_->context_.state;
  std::vector<SessionReport> sessions;
  for (const auto& [id, session] : state.sessions()) {
    sessions.push_back(
        {id, Milliseconds{session.terms.timeout_ms}, state.tree().ephemerals_of(id)});
  }
  return sessions;
}

void Replica::reset_server_traffic() {
  parts_->clients_.reset_server_traffic();
}

void Replica::reset_connection_traffic() {
  parts_->clients_.reset_connection_traffic();
}

bool Replica::has_session(SessionId session) const {
  return parts_->context_.state->sessions().contains(session);
}

SessionId Replica::session_of(ConnectionId connection) const {
  return parts_->clients_.session_of(connection);
}

ServerId Replica::peer_of(ConnectionId connection) const {
  return parts_->links_.peer_of(connection);
}

std::uint64_t Replica::fingerprint() const {
  return tree::fingerprint(*parts_->context_.state);
}

}  // namespace covey::server
