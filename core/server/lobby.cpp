#include "core/server/lobby.hpp"

#include <algorithm>
#include <utility>

#include "core/base/crypto.hpp"

namespace covey::server {
namespace {

using Reason = wire::Declined::Reason;

constexpr std::size_t kMaxHandshakeBytes = 4 * kKiB;
constexpr std::size_t kMaxEarlyBytes = 64 * kKiB;  // Of requests sent behind a handshake.

// Its views point into the stream.
std::optional<wire::ConnectRequest> handshake_in(const wire::Stream& stream) {
  BytesView input = stream.unread();
  return wire::read_connect_request(wire::take_frame(input).value_or(BytesView{}));
}

bool is_word(BytesView start) {
  return start.size() == 4 &&
         std::ranges::all_of(start, [](char letter) { return letter >= 'a' && letter <= 'z'; });
}

}  // namespace

Lobby::Lobby(Desk& desk, OnAdmit on_admit, OnLeave on_leave)
    : desk_(desk), on_admit_(std::move(on_admit)), on_leave_(std::move(on_leave)) {}

bool Lobby::wants_input(ConnectionId id) const {
  return guests_.at(id).input.size() < kMaxEarlyBytes;
}

void Lobby::enter(Socket& socket, Origin origin) {
  const Context& context = desk_.context;
  guests_.emplace(
      socket.id, Guest{socket, std::move(origin), context.now + context.options.handshake_timeout});
}

void Lobby::receive(ConnectionId id, BytesView bytes) {
  Guest& guest = guests_.at(id);
  guest.input.back().append(bytes);
  if (guest.ticket || guest.has_asked) {
    return;
  }
  BytesView input = guest.input.unread();
  if (guest.logins || guest.origin.is_owner || input.starts_with(wire::kOrdersMark)) {
    read_orders(guest);
    return;
  }
  if (is_word(input.substr(0, 4))) {
    guest.has_asked = true;
    desk_.context.effects.words.push_back({id, std::string{input.substr(0, 4)}});
    return;
  }
  if (wire::claimed_length(input) <= kMaxHandshakeBytes && !wire::take_frame(input)) {
    return;
  }
  if (!handshake_in(guest.input) || desk_.service == Service::refused) {
    dismiss(id);
    return;
  }
  ++desk_.traffic.received;
  guest.ticket = tree::Ticket{desk_.context.environment.entropy()};
  tickets_.emplace(*guest.ticket, id);
  if (desk_.service != Service::suspended && refuse_other_cluster(guest)) {
    return;
  }
  if (desk_.service == Service::full) {
    submit(guest);
  } else if (desk_.service == Service::read_only) {
    admit_read_only(guest);
  }
}

bool Lobby::refuse_other_cluster(Guest& guest) {
  const ClusterId known = handshake_in(guest.input).value().known_cluster;
  if (known == ClusterId{} || known == desk_.context.cluster_for_clients()) {
    return false;
  }
  // Such a client calls again and again.
  if (const Instant now = desk_.context.now; now >= quiet_about_other_clusters_until_) {
    quiet_about_other_clusters_until_ = now + std::chrono::minutes{1};
    desk_.context.logger().warning("refusing a client at {}: it has used cluster {:016x}",
                                   guest.origin.ip_address, raw(known));
  }
  refuse(guest, wire::Refusal::other_cluster);
  return true;
}

void Lobby::refuse(Guest& guest, wire::Refusal refusal) {
  const Bytes zeros(wire::kPasswordBytes, '\0');
  respond(guest, {.password = zeros}, refusal, /*read_only=*/false);
  dismiss(guest.socket.id);
}

void Lobby::read_orders(Guest& guest) {
  if (!guest.logins) {
    const Bytes opening = Bytes{wire::kOrdersMark} + wire::encode(wire::kOrdersVersion);
    if (guest.input.size() < opening.size()) {
      return;
    }
    if (!guest.input.unread().starts_with(opening)) {
      decline(guest, Reason::not_understood,
              text("this server takes orders of version {}. Use the covey command of its release",
                   wire::kOrdersVersion));
      return;
    }
    guest.input.consume(opening.size());
    guest.logins.emplace(desk_.context.options, guest.origin);
  }
  for (;;) {
    BytesView input = guest.input.unread();
    const bool fits = wire::claimed_length(input) <= wire::kMaxOrderBytes;
    const auto frame = fits ? wire::take_frame(input) : std::nullopt;
    if (fits && !frame) {
      return;
    }
    auto order = wire::decode<wire::Order>(frame.value_or(BytesView{}));
    if (!order) {
      decline(guest, Reason::not_understood, "this server does not know that order");
      return;
    }
    guest.input.consume(wire::kLengthBytes + frame->size());
    const auto* login = std::get_if<wire::Login>(&*order);
    if (login == nullptr) {
      pass_on(guest, *std::move(order));
      return;
    }
    if (!log_in(guest, *login)) {
      return;
    }
  }
}

bool Lobby::log_in(Guest& guest, const wire::Login& login) {
  Credentials::SaslReply reply;
  if (login.scheme == "sasl") {
    reply = guest.logins->exchange_sasl(login.token, desk_.context.environment.entropy);
  } else if (guest.logins->authenticate({.scheme = login.scheme, .credentials = login.token})) {
    reply.token.emplace();
  }
  if (!reply.token || ++guest.login_count > wire::kMaxLogins) {
    ++desk_.traffic.auth_failures;
    decline(guest, Reason::denied, "the login failed");
    return false;
  }
  wire::Writer(desk_.sockets.output(guest.socket))
      .write_frame(wire::Answer{wire::LoginReply{*reply.token}});
  return true;
}

void Lobby::pass_on(Guest& guest, wire::Order order) {
  if (!std::holds_alternative<wire::AskStatus>(order)) {
    if (!guest.origin.is_owner && !(guest.logins->is_super() && guest.logins->suffice())) {
      ++desk_.traffic.auth_failures;
      decline(guest, Reason::denied, "only a super user, or the server's own user, may do that");
      return;
    }
    guest.deadline = kNever;  // The driver ends it.
  }
  guest.has_asked = true;
  desk_.context.effects.orders.push_back(
      {guest.socket.id, std::move(order),
       guest.origin.is_owner ? "the owner" : "a super user at " + guest.origin.ip_address});
}

void Lobby::decline(Guest& guest, Reason reason, std::string message) {
  wire::Writer(guest.socket.output.back())
      .write_frame(wire::Answer{wire::Declined{reason, std::move(message)}});
  dismiss(guest.socket.id);
}

// A new session's password is put in `password`, which the result then points into.
tree::Admission Lobby::proposed_for(const Guest& guest, Bytes& password) const {
  const Options& options = desk_.context.options;
  const Entropy& random = desk_.context.environment.entropy;
  const wire::ConnectRequest request = handshake_in(guest.input).value();
  const Milliseconds timeout =
      std::min(std::max(Milliseconds{request.timeout_ms}, options.min_session_timeout),
               options.max_session_timeout);
  tree::Admission admission{guest.ticket.value(), request.session, request.password,
                            static_cast<std::int32_t>(timeout.count()),
                            request.extension_version > 0};
  if (request.session == SessionId{}) {
    password = make_secret(random);
    admission.password = password;
    admission.session = SessionId{(random() >> 1U) | 1U};  // Positive, and never zero.
  }
  return admission;
}

void Lobby::submit(Guest& guest) {
  const wire::ConnectRequest request = handshake_in(guest.input).value();
  Bytes password;
  desk_.uplink.submit(tree::SessionRequest{proposed_for(guest, password),
                                           request.session == SessionId{}, request.last_zxid_seen});
}

// A new session lives only as long as its connection. An old one may read on if this server knows
// it, unless its client would take the answer for a quorum's promise that the session lives.
void Lobby::admit_read_only(Guest& guest) {
  const tree::State& state = *desk_.context.state;
  const wire::ConnectRequest request = handshake_in(guest.input).value();
  const auto known = state.sessions().find(request.session);
  const bool may_resume = known != state.sessions().end() && request.extension_version == 0 &&
                          request.session != tree::kLostSessions &&
                          same_secret(known->second.terms.password, request.password);
  if (request.read_only != true || request.last_zxid_seen > state.applied() ||
      (request.session != SessionId{} && !may_resume)) {
    dismiss(guest.socket.id);
    return;
  }
  Bytes password;
  const tree::Admission admission = proposed_for(guest, password);
  hand_over(guest, admission, {.timeout_ms = admission.timeout_ms}, /*read_only=*/true);
}

void Lobby::input_ended(ConnectionId id) {
  if (!guests_.at(id).has_asked) {
    dismiss(id);
  }
}

void Lobby::tell(ConnectionId id, BytesView bytes) {
  desk_.sockets.output(guests_.at(id).socket).append(bytes);
}

void Lobby::answer(ConnectionId id, BytesView text) {
  guests_.at(id).socket.output.back().append(text);
  dismiss(id);
}

void Lobby::dismiss(ConnectionId id) {
  const Guest guest = std::move(guests_.extract(id).mapped());
  if (guest.ticket) {
    tickets_.erase(*guest.ticket);
  }
  desk_.sockets.close_when_sent(guest.socket);
  on_leave_(guest.origin);
}

void Lobby::admit(const tree::Admission& admission) {
  if (const auto ticket = tickets_.find(admission.ticket); ticket != tickets_.end()) {
    hand_over(guests_.at(ticket->second), admission,
              desk_.context.state->sessions().at(admission.session).terms, /*read_only=*/false);
  }
}

void Lobby::hand_over(Guest& guest, const tree::Admission& admission, tree::SessionTerms terms,
                      bool read_only) {
  respond(guest, {admission.timeout_ms, admission.session, admission.password}, wire::Refusal::none,
          read_only);
  guest.input.consume(wire::kLengthBytes + wire::claimed_length(guest.input.unread()).value());
  Visit visit{guest.socket,      std::move(guest.origin), std::move(guest.input),
              admission.session, std::move(terms),        read_only};
  tickets_.erase(admission.ticket);
  guests_.erase(visit.socket.id);
  on_admit_(std::move(visit));
}

void Lobby::reject(const tree::Rejection& rejection) {
  const auto ticket = tickets_.find(rejection.ticket);
  if (ticket == tickets_.end()) {
    return;
  }
  Guest& guest = guests_.at(ticket->second);
  const wire::ConnectRequest request = handshake_in(guest.input).value();
  const bool is_ahead = rejection.refusal == wire::Refusal::history_behind;
  if (is_ahead) {
    desk_.context.logger().warning(
        "refusing a client at {}: it has seen zxid {:#x}, which this cluster has not reached",
        guest.origin.ip_address, raw(request.last_zxid_seen));
  }
  // To a stock client any refusal means that its session has expired.
  if (!is_ahead || request.extension_version > 0) {
    refuse(guest, rejection.refusal);
  } else {
    dismiss(guest.socket.id);
  }
}

void Lobby::respond(Guest& guest, wire::ConnectResponse response, wire::Refusal refusal,
                    bool read_only) {
  const wire::ConnectRequest request = handshake_in(guest.input).value();
  if (request.read_only) {
    response.read_only = read_only;
  }
  if (request.extension_version > 0 && !read_only) {
    const std::uint64_t offered = desk_.context.state->cluster().feature_level > kFirstFeatureLevel
                                      ? wire::capability::kAll
                                      : wire::capability::kClusterId;
    response.extensions = {wire::kExtensionVersion,
                           static_cast<std::uint32_t>(desk_.context.options.max_request_bytes),
                           refusal,
                           {},
                           request.capabilities & offered,
                           desk_.context.cluster_for_clients()};
  }
  wire::write_frame(desk_.sockets.output(guest.socket), response);
  ++desk_.traffic.sent;
}

void Lobby::resubmit() {
  for (auto next = guests_.begin(); next != guests_.end();) {
    if (Guest& guest = (next++)->second; guest.ticket && !refuse_other_cluster(guest)) {
      submit(guest);
    }
  }
}

void Lobby::dismiss_handshakes() {
  while (!tickets_.empty()) {
    dismiss(tickets_.begin()->second);
  }
}

void Lobby::end_turn() {
  for (auto next = guests_.begin(); next != guests_.end();) {
    const auto& [id, oldest] = *next++;
    if (oldest.deadline == kNever) {
      continue;
    }
    if (desk_.context.now < oldest.deadline) {
      desk_.context.wake_by(oldest.deadline);
      return;
    }
    dismiss(id);
  }
}

void Lobby::report(std::vector<ConnectionReport>& connections) const {
  for (const auto& [id, guest] : guests_) {
    connections.push_back({guest.origin});
  }
}

}  // namespace covey::server
