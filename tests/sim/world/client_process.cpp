#include "tests/sim/world/client_process.hpp"

#include <utility>

#include "core/base/check.hpp"

namespace covey::sim {

ClientProcess::ClientProcess(std::string name, client::Options options, std::vector<Host*> servers,
                             ProcessContext context, Random random)
    : Process(std::move(name), context, random), servers_(std::move(servers)) {
  options.servers.clear();
  for (const Host* server : servers_) {
    options.servers.push_back({.host = server->name(), .port = 2181});
  }
  client_ = std::make_unique<client::Client>(
      std::move(options), client::Environment{.entropy = entropy(), .logger = logger()}, now());
  recipes_ = std::make_unique<recipes::Recipes>(*client_);
  wake();
}

ClientProcess::~ClientProcess() = default;

client::Client& ClientProcess::client() {
  check(running(), "the client is running");
  return *client_;
}

recipes::Recipes& ClientProcess::recipes() {
  check(running(), "the client is running");
  return *recipes_;
}

void ClientProcess::in_turn(const std::function<void()>& calls) {
  check(!paused(), "a paused client takes no turn");
  client().begin_turn(now());
  report_events();
  calls();
  const client::Effects& effects = client_->end_turn();
  turn_ended(effects.next_turn);
  perform(effects);
}

Pending<client::Reply> ClientProcess::submit(const client::Operation& request,
                                             const client::CallOptions& options) {
  Pending<client::Reply> reply;
  in_turn([&] { client_->submit(request, options, reply); });
  return reply;
}

void ClientProcess::close() {
  closing_ = true;
  in_turn([this] { client_->close(client_->options().call_timeout); });
}

SessionId ClientProcess::trusted_session() const {
  const bool is_guaranteed = running() && !closing_ && client_->options().extensions &&
                             now() < client_->session_deadline();
  return is_guaranteed ? client_->session().id : SessionId{};
}

void ClientProcess::kill() {
  timeline().note(name(), "! killed");
  drop_socket();
  recipes_.reset();
  client_.reset();
  clear_pause();
}

void ClientProcess::turn() {
  in_turn([] {});
}

void ClientProcess::report_events() {
  if (socket_ == nullptr) {
    return;
  }
  if (socket_->connected() && std::exchange(dialling_, false)) {
    client_->connected(connection_);
  }
  while (socket_->has_input()) {
    client_->receive(connection_, socket_->read());
  }
  if (socket_->at_end()) {
    drop_socket();
    client_->disconnected(connection_, dialling_ ? "connection refused" : "connection closed");
  }
}

void ClientProcess::perform(const client::Effects& effects) {
  if (effects.close == connection_) {
    drop_socket();
  }
  if (effects.dial) {
    timeline().expect(socket_ == nullptr, "{} dials while it has a connection", name());
    connection_ = effects.dial->connection;
    socket_ = &network().dial(*this, *servers_.at(effects.dial->server), Port::client);
    dialling_ = true;
  }
  while (socket_ != nullptr && !dialling_) {
    const BytesView output = client_->output(connection_);
    const std::size_t written = socket_->write(output);
    if (written == 0) {
      return;
    }
    if (client_->sent(connection_, written)) {
      wake();
    }
  }
}

void ClientProcess::drop_socket() {
  if (socket_ != nullptr) {
    std::exchange(socket_, nullptr)->close();
  }
}

}  // namespace covey::sim
