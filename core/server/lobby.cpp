#include "core/server/lobby.hpp"

#include <algorithm>
#include <utility>

namespace covey::server {
namespace {

constexpr std::size_t kMaxHandshakeBytes = 4 * kKiB;
constexpr std::size_t kMaxEarlyBytes = 64 * kKiB;  // Of requests sent behind a handshake.

// Its views point into the guest's input.
std::optional<wire::ConnectRequest> handshake_of(const Lobby::Guest& guest) {
  BytesView input = guest.input.unread();
  return wire::read_connect_request(wire::take_frame(input).value_or(BytesView{}));
}

bool is_word(BytesView start) {
  return start.size() == 4 &&
         std::ranges::all_of(start, [](char letter) { return letter >= 'a' && letter <= 'z'; });
}

}  // namespace

Lobby::Lobby(Desk& desk, std::function<void(const std::string&)> on_leave)
    : desk_(desk), on_leave_(std::move(on_leave)) {}

bool Lobby::wants_input(ConnectionId id) const {
  return guests_.at(id).input.size() < kMaxEarlyBytes;
}

void Lobby::enter(Socket& socket, std::string address) {
  const Context& context = desk_.context;
  guests_.emplace(socket.id, Guest{socket, std::move(address),
                                   context.now + context.options.handshake_timeout});
}

void Lobby::receive(ConnectionId id, BytesView bytes, bool may_wait) {
  Guest& guest = guests_.at(id);
  guest.input.back().append(bytes);
  if (guest.ticket || guest.asked_word) {
    return;
  }
  BytesView input = guest.input.unread();
  if (is_word(input.substr(0, 4))) {
    guest.asked_word = true;
    desk_.context.effects.words.push_back({id, std::string{input.substr(0, 4)}});
    return;
  }
  if (wire::claimed_length(input) <= kMaxHandshakeBytes && !wire::take_frame(input)) {
    return;
  }
  if (!handshake_of(guest) || !(desk_.serving || may_wait)) {
    dismiss(id);
    return;
  }
  ++desk_.traffic.received;
  guest.ticket = tree::Ticket{desk_.context.environment.entropy()};
  tickets_.emplace(*guest.ticket, id);
  if (desk_.serving) {
    submit(guest);
  }
}

void Lobby::submit(Guest& guest) {
  const Options& options = desk_.context.options;
  const Entropy& random = desk_.context.environment.entropy;
  const wire::ConnectRequest request = handshake_of(guest).value();
  const Milliseconds timeout =
      std::min(std::max(Milliseconds{request.timeout_ms}, options.min_session_timeout),
               options.max_session_timeout);
  tree::Admission admission{guest.ticket.value(), request.session, request.password,
                            static_cast<std::int32_t>(timeout.count()),
                            request.extension_version > 0};
  const bool is_new = request.session == SessionId{};
  Bytes password;
  if (is_new) {
    wire::Writer writer(password);
    writer.write(random());
    writer.write(random());
    admission.password = password;
    admission.session = SessionId{(random() >> 1U) | 1U};  // Positive, and never zero.
  }
  desk_.uplink.submit(tree::SessionRequest{admission, is_new, request.last_zxid_seen});
}

void Lobby::input_ended(ConnectionId id) {
  if (!guests_.at(id).asked_word) {
    dismiss(id);
  }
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
  on_leave_(guest.address);
}

std::optional<Lobby::Guest> Lobby::admit(const tree::Admission& admission) {
  const auto ticket = tickets_.extract(admission.ticket);
  if (ticket.empty()) {
    return std::nullopt;
  }
  Guest guest = std::move(guests_.extract(ticket.mapped()).mapped());
  respond(guest, {admission.timeout_ms, admission.session, admission.password},
          wire::Refusal::none);
  guest.input.consume(wire::kLengthBytes + wire::claimed_length(guest.input.unread()).value());
  return guest;
}

void Lobby::reject(const tree::Rejection& rejection) {
  const auto ticket = tickets_.find(rejection.ticket);
  if (ticket == tickets_.end()) {
    return;
  }
  Guest& guest = guests_.at(ticket->second);
  const wire::ConnectRequest request = handshake_of(guest).value();
  const bool is_ahead = rejection.refusal == wire::Refusal::history_behind;
  if (is_ahead) {
    desk_.context.logger().warning(
        "refusing a client at {}: it has seen zxid {:#x}, which this cluster has not reached",
        guest.address, raw(request.last_zxid_seen));
  }
  // To a stock client any refusal means that its session has expired.
  if (!is_ahead || request.extension_version > 0) {
    const Bytes zeros(wire::kPasswordBytes, '\0');
    respond(guest, {.password = zeros}, rejection.refusal);
  }
  dismiss(guest.socket.id);
}

void Lobby::respond(Guest& guest, wire::ConnectResponse response, wire::Refusal refusal) {
  const wire::ConnectRequest request = handshake_of(guest).value();
  if (request.read_only) {
    response.read_only = false;
  }
  if (request.extension_version > 0) {
    response.extensions = {wire::kExtensionVersion,
                           static_cast<std::uint32_t>(desk_.context.options.max_request_bytes),
                           refusal};
  }
  wire::write_frame(desk_.sockets.output(guest.socket), response);
  ++desk_.traffic.sent;
}

void Lobby::resubmit() {
  for (auto& [id, guest] : guests_) {
    if (guest.ticket) {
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
  while (!guests_.empty()) {
    const auto& [id, oldest] = *guests_.begin();
    if (desk_.context.now < oldest.deadline) {
      desk_.context.wake_by(oldest.deadline);
      return;
    }
    dismiss(id);
  }
}

}  // namespace covey::server
