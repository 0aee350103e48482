#include "core/server/clients/handshaker.hpp"

#include <algorithm>
#include <utility>

#include "core/base/crypto.hpp"

namespace covey::server {
namespace {

using Reason = protocol::AdminError::Reason;

constexpr std::size_t kMaxHandshakeBytes = 4 * kKiB;
constexpr std::size_t kMaxEarlyBytes = 64 * kKiB;  // Of requests sent behind a handshake.

// Its views point into the stream.
std::optional<protocol::ConnectRequest> handshake_in(const ByteQueue& stream) {
  BytesView input = stream.unread();
  return protocol::read_connect_request(take_frame(input).value_or(BytesView{}));
}

bool is_word(BytesView start) {
  return start.size() == 4 &&
         std::ranges::all_of(start, [](char letter) { return letter >= 'a' && letter <= 'z'; });
}

}  // namespace

Handshaker::Handshaker(ClientsContext& desk, OnAdmit on_admit, OnLeave on_leave)
    : desk_(desk), on_admit_(std::move(on_admit)), on_leave_(std::move(on_leave)) {}

bool Handshaker::wants_input(ConnectionId id) const {
  return pending_.at(id).input.size() < kMaxEarlyBytes;
}

void Handshaker::enter(Socket& socket, Origin origin) {
  const Context& context = desk_.context;
  pending_.emplace(socket.id, PendingConnection{socket, std::move(origin),
                                                context.now + context.options.handshake_timeout});
}

void Handshaker::receive(ConnectionId id, BytesView bytes) {
  PendingConnection& pending = pending_.at(id);
  pending.input.back().append(bytes);
  if (pending.handshake || pending.has_asked) {
    return;
  }
  BytesView input = pending.input.unread();
  if (pending.logins || pending.origin.is_local_admin || input.starts_with(protocol::kAdminMagic)) {
    read_orders(pending);
    return;
  }
  if (is_word(input.substr(0, 4))) {
    pending.has_asked = true;
    desk_.context.effects.four_letter_words.push_back({id, std::string{input.substr(0, 4)}});
    return;
  }
  if (claimed_length(input) <= kMaxHandshakeBytes && !take_frame(input)) {
    return;
  }
  if (!handshake_in(pending.input) || desk_.service == Service::refused) {
    dismiss(id);
    return;
  }
  ++desk_.traffic.received;
  pending.handshake = tree::HandshakeId{desk_.context.environment.entropy()};
  handshakes_.emplace(*pending.handshake, id);
  if (desk_.service != Service::suspended && refuse_other_cluster(pending)) {
    return;
  }
  if (desk_.service == Service::full) {
    submit(pending);
  } else if (desk_.service == Service::read_only) {
    admit_read_only(pending);
  }
}

bool Handshaker::refuse_other_cluster(PendingConnection& pending) {
  const ClusterId known = handshake_in(pending.input).value().known_cluster;
  if (known == ClusterId{} || known == desk_.context.cluster_for_clients()) {
    return false;
  }
  // Such a client calls again and again.
  if (const Instant now = desk_.context.now; now >= quiet_about_other_clusters_until_) {
    quiet_about_other_clusters_until_ = now + std::chrono::minutes{1};
    desk_.context.logger().warning("refusing a client at {}: it has used cluster {:016x}",
                                   pending.origin.ip_address, raw(known));
  }
  refuse(pending, protocol::SessionRefusal::other_cluster);
  return true;
}

void Handshaker::refuse(PendingConnection& pending, protocol::SessionRefusal refusal) {
  const Bytes zeros(protocol::kPasswordBytes, '\0');
  respond(pending, {.password = zeros}, refusal, /*read_only=*/false);
  dismiss(pending.socket.id);
}

void Handshaker::read_orders(PendingConnection& pending) {
  if (!pending.logins) {
    const Bytes opening = Bytes{protocol::kAdminMagic} + encode(protocol::kAdminVersion);
    if (pending.input.size() < opening.size()) {
      return;
    }
    if (!pending.input.unread().starts_with(opening)) {
      decline(pending, Reason::unimplemented,
              text("this server takes orders of version {}. Use the covey command of its release",
                   protocol::kAdminVersion));
      return;
    }
    pending.input.consume(opening.size());
    pending.logins.emplace(desk_.context.options, pending.origin);
  }
  for (;;) {
    BytesView input = pending.input.unread();
    const bool fits = claimed_length(input) <= protocol::kMaxAdminRequestBytes;
    const auto frame = fits ? take_frame(input) : std::nullopt;
    if (fits && !frame) {
      return;
    }
    auto order = decode<protocol::AdminRequest>(frame.value_or(BytesView{}));
    if (!order) {
      decline(pending, Reason::unimplemented, "this server does not know that order");
      return;
    }
    pending.input.consume(kLengthBytes + frame->size());
    const auto* login = std::get_if<protocol::Login>(&*order);
    if (login == nullptr) {
      pass_on(pending, *std::move(order));
      return;
    }
    if (!log_in(pending, *login)) {
      return;
    }
  }
}

bool Handshaker::log_in(PendingConnection& pending, const protocol::Login& login) {
  Credentials::SaslReply reply;
  if (login.scheme == "sasl") {
    reply = pending.logins->exchange_sasl(login.token, desk_.context.environment.entropy);
  } else if (pending.logins->authenticate({.scheme = login.scheme, .credentials = login.token})) {
    reply.token.emplace();
  }
  if (!reply.token || ++pending.login_count > protocol::kMaxLogins) {
    ++desk_.traffic.auth_failures;
    decline(pending, Reason::permission_denied, "the login failed");
    return false;
  }
  Writer(desk_.sockets.output(pending.socket))
      .write_frame(protocol::AdminResponse{protocol::LoginReply{*reply.token}});
  return true;
}

void Handshaker::pass_on(PendingConnection& pending, protocol::AdminRequest order) {
  if (!std::holds_alternative<protocol::GetStatus>(order)) {
    if (!pending.origin.is_local_admin &&
        !(pending.logins->is_super_user() && pending.logins->has_required_scheme())) {
      ++desk_.traffic.auth_failures;
      decline(pending, Reason::permission_denied,
              "only a super user, or the server's own user, may do that");
      return;
    }
    pending.deadline = kNever;  // The driver ends it.
  }
  pending.has_asked = true;
  desk_.context.effects.admin_requests.push_back(
      {pending.socket.id, std::move(order),
       pending.origin.is_local_admin ? "the owner"
                                     : "a super user at " + pending.origin.ip_address});
}

void Handshaker::decline(PendingConnection& pending, Reason reason, std::string message) {
  Writer(pending.socket.output.back())
      .write_frame(protocol::AdminResponse{protocol::AdminError{reason, std::move(message)}});
  dismiss(pending.socket.id);
}

// A new session's password is put in `password`, which the result then points into.
tree::OpenSession Handshaker::proposed_for(const PendingConnection& pending,
                                           Bytes& password) const {
  const Options& options = desk_.context.options;
  const Entropy& random = desk_.context.environment.entropy;
  const protocol::ConnectRequest request = handshake_in(pending.input).value();
  const Milliseconds timeout =
      std::min(std::max(Milliseconds{request.timeout_ms}, options.min_session_timeout),
               options.max_session_timeout);
  tree::OpenSession open{pending.handshake.value(), request.session, request.password,
                         static_cast<std::int32_t>(timeout.count()), request.extension_version > 0};
  if (request.session == SessionId{}) {
    password = make_secret(random);
    open.password = password;
    open.session = SessionId{(random() >> 1U) | 1U};  // Positive, and never zero.
  }
  return open;
}

void Handshaker::submit(PendingConnection& pending) {
  const protocol::ConnectRequest request = handshake_in(pending.input).value();
  Bytes password;
  desk_.forwarder.submit(tree::SessionRequest{
      proposed_for(pending, password), request.session == SessionId{}, request.last_zxid_seen});
}

// A new session lives only as long as its connection. An old one may read on if this server knows
// it, unless its client would take the answer for a quorum's promise that the session lives.
void Handshaker::admit_read_only(PendingConnection& pending) {
  const tree::State& state = *desk_.context.state;
  const protocol::ConnectRequest request = handshake_in(pending.input).value();
  const auto known = state.sessions().find(request.session);
  const bool may_resume = known != state.sessions().end() && request.extension_version == 0 &&
                          request.session != tree::kLostSessions &&
                          same_secret(known->second.info.password, request.password);
  if (request.read_only != true || request.last_zxid_seen > state.applied() ||
      (request.session != SessionId{} && !may_resume)) {
    dismiss(pending.socket.id);
    return;
  }
  Bytes password;
  const tree::OpenSession open = proposed_for(pending, password);
  hand_over(pending, open, {.timeout_ms = open.timeout_ms}, /*read_only=*/true);
}

void Handshaker::input_ended(ConnectionId id) {
  if (!pending_.at(id).has_asked) {
    dismiss(id);
  }
}

void Handshaker::send_partial_response(ConnectionId id, BytesView bytes) {
  desk_.sockets.output(pending_.at(id).socket).append(bytes);
}

void Handshaker::send_final_response(ConnectionId id, BytesView text) {
  pending_.at(id).socket.output.back().append(text);
  dismiss(id);
}

void Handshaker::dismiss(ConnectionId id) {
  const PendingConnection pending = std::move(pending_.extract(id).mapped());
  if (pending.handshake) {
    handshakes_.erase(*pending.handshake);
  }
  desk_.sockets.close_when_sent(pending.socket);
  on_leave_(pending.origin);
}

void Handshaker::admit(const tree::OpenSession& open) {
  if (const auto ticket = handshakes_.find(open.handshake); ticket != handshakes_.end()) {
    hand_over(pending_.at(ticket->second), open,
              desk_.context.state->sessions().at(open.session).info, /*read_only=*/false);
  }
}

void Handshaker::hand_over(PendingConnection& pending, const tree::OpenSession& open,
                           tree::SessionInfo info, bool read_only) {
  respond(pending, {open.timeout_ms, open.session, open.password}, protocol::SessionRefusal::none,
          read_only);
  pending.input.consume(kLengthBytes + claimed_length(pending.input.unread()).value());
  CompletedHandshake visit{pending.socket, std::move(pending.origin), std::move(pending.input),
                           open.session,   std::move(info),           read_only};
  handshakes_.erase(open.handshake);
  pending_.erase(visit.socket.id);
  on_admit_(std::move(visit));
}

void Handshaker::reject(const tree::RejectSession& rejection) {
  const auto ticket = handshakes_.find(rejection.handshake);
  if (ticket == handshakes_.end()) {
    return;
  }
  PendingConnection& pending = pending_.at(ticket->second);
  const protocol::ConnectRequest request = handshake_in(pending.input).value();
  const bool is_ahead = rejection.refusal == protocol::SessionRefusal::history_behind;
  if (is_ahead) {
    desk_.context.logger().warning(
        "refusing a client at {}: it has seen zxid {:#x}, which this cluster has not reached",
        pending.origin.ip_address, raw(request.last_zxid_seen));
  }
  // To a stock client any refusal means that its session has expired.
  if (!is_ahead || request.extension_version > 0) {
    refuse(pending, rejection.refusal);
  } else {
    dismiss(pending.socket.id);
  }
}

void Handshaker::respond(PendingConnection& pending, protocol::ConnectResponse response,
                         protocol::SessionRefusal refusal, bool read_only) {
  const protocol::ConnectRequest request = handshake_in(pending.input).value();
  if (request.read_only) {
    response.read_only = read_only;
  }
  if (request.extension_version > 0 && !read_only) {
    const std::uint64_t offered = desk_.context.state->cluster().feature_level > kFirstFeatureLevel
                                      ? protocol::capability::kAll
                                      : protocol::capability::kClusterId;
    response.extensions = {protocol::kExtensionVersion,
                           static_cast<std::uint32_t>(desk_.context.options.max_request_bytes),
                           refusal,
                           {},
                           request.capabilities & offered,
                           desk_.context.cluster_for_clients()};
  }
  protocol::write_frame(desk_.sockets.output(pending.socket), response);
  ++desk_.traffic.sent;
}

void Handshaker::resubmit() {
  for (auto next = pending_.begin(); next != pending_.end();) {
    if (PendingConnection& pending = (next++)->second;
        pending.handshake && !refuse_other_cluster(pending)) {
      submit(pending);
    }
  }
}

void Handshaker::dismiss_handshakes() {
  while (!handshakes_.empty()) {
    dismiss(handshakes_.begin()->second);
  }
}

void Handshaker::end_turn() {
  for (auto next = pending_.begin(); next != pending_.end();) {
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

void Handshaker::report(std::vector<ConnectionReport>& connections) const {
  for (const auto& [id, pending] : pending_) {
    connections.push_back({pending.origin});
  }
}

}  // namespace covey::server
