// The first half of a pipeline: which requests are read and taken in, and what each one is.

#include <algorithm>

#include "core/server/clients/connection.hpp"

namespace covey::server {
namespace {

using protocol::Error;
using protocol::Opcode;

// Past any of these a connection's further requests wait, and soon it is no longer read.
constexpr std::size_t kMaxQueuedRequests = 4 * kWriteWindow;
constexpr std::size_t kMaxQueuedBytes = 2 * kWriteWindowBytes;
constexpr std::size_t kMaxServerWriteBytes = 32 * kMiB;
constexpr std::size_t kMaxUnadmittedBytes = 64 * kKiB;
// The reads ahead of a write must run before it is applied, however large their replies are.
constexpr std::size_t kMaxReadsBeforeWrite = 64;

bool authenticates(Opcode opcode) {
  return opcode == Opcode::auth || opcode == Opcode::sasl;
}

std::size_t first_frame_bytes(BytesView input) {
  return take_frame(input).value_or(BytesView{}).size();
}

}  // namespace

bool Connection::waits_for_room() const {
  return !unadmitted().empty() &&
         (desk_.write_bytes >= kMaxServerWriteBytes || desk_.requests.is_full() ||
          (awaited_bytes() > 0 && !has_room_for_frame_));
}

bool Connection::wants_input() const {
  return unadmitted().size() < kMaxUnadmittedBytes || (has_room_for_frame_ && awaited_bytes() > 0);
}

// The rest of a frame that has begun to arrive.
std::size_t Connection::awaited_bytes() const {
  const BytesView input = unadmitted();
  const std::size_t size = kLengthBytes + claimed_length(input).value_or(0);
  return input.empty() || !is_within_limit(input) ? 0 : size - std::min(size, input.size());
}

// A large frame is read only once there is room for all of it, so those that begin can end.
void Connection::count_buffers() {
  const std::size_t awaited = awaited_bytes();
  has_room_for_frame_ = awaited > 0 && (has_room_for_frame_ || !desk_.requests.is_full());
  if (awaited + MemoryBudget::kFreeBytes <= awaited_at_last_move_) {
    desk_.requests.release(socket_.id);  // A slow sender is moving; one that trickles is not.
    awaited_at_last_move_ = awaited;
  }
  awaited_at_last_move_ = std::max(awaited_at_last_move_, awaited);
  const std::size_t held =
      has_room_for_frame_ ? input_.size() + awaited
                          : admitted_bytes_ + (awaited > 0 ? 0 : first_frame_bytes(unadmitted()));
  desk_.requests.hold(socket_.id, held, desk_.context.now,
                      is_congested() || (has_room_for_frame_ && queue_.empty()));
  desk_.sockets.count_replies(socket_);
}

void Connection::resubmit() {
  renewed_in_round_ = 0;  // The old leader may have been the only one told.
  renew_session();
  BytesView input = input_.unread();
  for (const Pending& request : queue_) {
    if (request.kind == Kind::write) {
      submit(request, body_of(request, input));
    }
    input.remove_prefix(request.size);
  }
}

bool Connection::is_within_limit(BytesView input) const {
  return claimed_length(input) <=
         desk_.context.options.max_request_bytes + (extended_ ? protocol::kWriteSerialBytes : 0);
}

bool Connection::admit_next() {
  const BytesView start = unadmitted();
  if (!is_within_limit(start)) {
    ++desk_.context.metrics.refusals.large_requests;
    give_up(text("it sent a request of {} bytes, and the limit (jute.maxbuffer) is {}",
                 claimed_length(start).value_or(0), desk_.context.options.max_request_bytes));
    return false;
  }
  BytesView rest = start;
  const auto frame = take_frame(rest);
  if (!frame) {
    return false;
  }
  const auto header = decode<protocol::RequestHeader>(*frame);
  if (!header) {
    give_up("it sent a request that is too short for a header");
    return false;
  }
  if (!may_admit(header->opcode)) {
    return false;
  }

  Pending& request = queue_.emplace_back(
      Pending{*header, Kind::read, static_cast<std::uint32_t>(start.size() - rest.size()),
              desk_.context.now});
  admitted_bytes_ += request.size;
  has_room_for_frame_ = false;
  ++desk_.outstanding;
  ++desk_.traffic.received;
  ++report_.traffic.received;
  classify(request, body_of(request, start));
  return true;
}

bool Connection::may_admit(Opcode opcode) const {
  const std::size_t room = desk_.requests.is_full() ? MemoryBudget::kFreeBytes : kMaxQueuedBytes;
  if (queue_.size() >= kMaxQueuedRequests || admitted_bytes_ >= room || is_congested()) {
    return false;
  }
  if (protocol::is_write(opcode)) {
    // Its commit forces out the replies to all the reads ahead of it.
    return !has_had_its_share() && queue_.size() - queued_writes_ <= kMaxReadsBeforeWrite &&
           desk_.write_bytes < kMaxServerWriteBytes;
  }
  // So each request runs with the identities that came before it, even if it is submitted twice.
  return !authenticates(opcode) || queue_.empty();
}

void Connection::classify(Pending& request, BytesView body) {
  const Opcode opcode = request.header.opcode;
  if (opcode == Opcode::auth) {
    request.kind = Kind::answered;
    authenticate(request.header.xid, body);
  } else if (opcode == Opcode::sasl) {
    exchange_sasl(request, body);
  } else if (!credentials_.has_required_scheme()) {
    request.kind = Kind::answered;
    reply({request.header.xid, Zxid{}, Error::session_closed_require_auth});
    give_up("this server requires authentication");
  } else if (read_only_ && (protocol::is_write(opcode) || opcode == Opcode::sync)) {
    request.kind = Kind::refused;
  } else if (protocol::is_write(opcode)) {
    admit_write(request, body);
  } else if (opcode == Opcode::sync) {
    request.kind = Kind::sync;
    request.confirmation = desk_.forwarder.request_read_index();
  } else if (opcode == Opcode::ping) {
    request.kind = Kind::answered;
    admit_ping(body);
  } else if (const auto handling = protocol::info_of(opcode).handling;
             handling != protocol::Handling::read && handling != protocol::Handling::watches) {
    request.kind = Kind::unknown;
    ending_ = true;
  }
}

void Connection::admit_write(Pending& request, BytesView body) {
  request.serial =
      extended_ ? Reader(body).read<protocol::WriteSerial>().serial : last_admitted_serial_ + 1;
  if (request.serial <= last_admitted_serial_) {
    request.kind = Kind::repeat;
    return;
  }
  request.kind = Kind::write;
  last_admitted_serial_ = request.serial;
  ++queued_writes_;
  desk_.write_bytes += forwarded_size(request);
  ending_ = request.header.opcode == Opcode::close_session;
  submit(request, body);
}

void Connection::submit(const Pending& write, BytesView body) {
  Reader reader(body);
  const auto answered = extended_ ? reader.read<protocol::WriteSerial>().answered : 0;
  desk_.forwarder.submit(tree::WriteRequest{session_,
                                            generation_,
                                            {write.serial, answered},
                                            credentials_.identities(),
                                            write.header.opcode,
                                            reader.rest()});
}

void Connection::admit_ping(BytesView body) {
  if (!extended_) {
    reply({protocol::kPingXid, desk_.context.state->applied(), Error::ok});
    return;
  }
  renew_session();
  const std::uint64_t confirmation = desk_.forwarder.request_read_index();
  if (heartbeats_.empty() || heartbeats_.back().confirmation != confirmation) {
    heartbeats_.push_back({confirmation, {}});
  }
  heartbeats_.back().body = Reader(body).read<protocol::Heartbeat>();
}

void Connection::authenticate(std::int32_t xid, BytesView body) {
  const auto request = decode<protocol::AuthRequest>(body);
  const bool accepted = request && credentials_.authenticate(*request);
  reply({xid, Zxid{}, accepted ? Error::ok : Error::auth_failed});
  if (!accepted) {
    fail_authentication();
  }
}

void Connection::exchange_sasl(Pending& request, BytesView body) {
  const auto [error, token] =
      credentials_.exchange_sasl(Reader(body).read<BytesView>(), desk_.context.environment.entropy);
  if (error == Error::ok) {
    request.kind = Kind::answered;
    reply({request.header.xid, Zxid{}, error}, encode(DataView{token}));
  } else {
    request.kind = Kind::failed_login;
    request.error = error;
    ending_ = true;
  }
}

}  // namespace covey::server
