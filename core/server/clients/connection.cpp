#include "core/server/clients/connection.hpp"

#include <utility>

#include "core/base/check.hpp"

namespace covey::server {
namespace {

using protocol::Error;
using protocol::Opcode;

constexpr std::size_t kRequestHeaderBytes = 8;

// In Reads::effort, about a millisecond's worth.
constexpr std::size_t kMaxEffortPerTurn = 50'000;
// Replies are sent in pieces of about this size, from a buffer that stays in the cache.
constexpr std::size_t kReadBytesPerTurn = 128 * kKiB;

// Past this a connection's requests wait until it has read some.
constexpr std::size_t kMaxUnsentBytes = kMiB;
// Events, and reads ahead of a write, cannot wait. A client that is this far behind is closed.
constexpr std::size_t kMaxForcedBytes = 128 * kMiB;

// kazoo misses a refusal that comes before its start() has woken, and then waits out its timeout.
constexpr Milliseconds kFailedLoginDelay{200};

}  // namespace

Connection::Connection(ClientsContext& desk, CompletedHandshake visit)
    : desk_(desk),
      socket_(visit.socket),
      session_(visit.session),
      generation_(visit.info.generation),
      extended_(visit.info.keeps_outcomes),
      read_only_(visit.read_only),
      last_admitted_serial_(visit.info.last_serial),
      report_{std::move(visit.origin), session_, Milliseconds{visit.info.timeout_ms},
              desk.context.wall_time},
      credentials_(desk.context.options, report_.origin),
      input_(std::move(visit.input)) {}

Connection::~Connection() {
  for (const Pending& request : queue_) {
    desk_.write_bytes -= request.kind == Kind::write ? forwarded_size(request) : 0;
  }
  desk_.outstanding -= queue_.size();
  desk_.watches.remove_all(socket_.id);
  desk_.requests.release(socket_.id);
  desk_.sockets.count_replies(socket_);
}

bool Connection::is_congested() const {
  return socket_.output.size() >= kMaxUnsentBytes;
}

// For output that cannot wait.
bool Connection::is_too_far_behind() const {
  desk_.sockets.count_replies(socket_);
  const MemoryBudget& replies = desk_.sockets.replies();
  if (replies.over_hard_limit()) {
    return socket_.output.size() > MemoryBudget::kFreeBytes;
  }
  return socket_.output.size() > (replies.is_full() ? kMaxUnsentBytes : kMaxForcedBytes);
}

bool Connection::is_waiting() const {
  return has_had_its_share() || !heartbeats_.empty() || is_at_front(Kind::sync) ||
         is_at_front(Kind::failed_login) ||
         (desk_.sockets.replies().is_full() && !queue_.empty()) || waits_for_room();
}

bool Connection::has_had_its_share() const {
  return effort_ > kMaxEffortPerTurn || read_bytes_ >= kReadBytesPerTurn;
}

std::size_t Connection::forwarded_size(const Pending& write) const {
  return write.size + credentials_.identities().encoded.size();
}

void Connection::receive(BytesView bytes) {
  input_.back().append(bytes);
  renew_session();
}

void Connection::advance() {
  if (overflowed_) {
    ++desk_.context.metrics.refusals.slow_clients;
    give_up("it has stopped reading its watch events");
  }
  if (std::exchange(turn_, desk_.turn) != desk_.turn) {
    effort_ = read_bytes_ = 0;
  }
  answer_heartbeats();
  answer_ready();
  while (is_served() && !ending_ && admit_next()) {
    answer_ready();
  }
  count_buffers();
  if (has_had_its_share()) {
    desk_.context.wake_by(desk_.context.now);
  } else if (is_at_front(Kind::failed_login) && !is_ready(queue_.front())) {
    desk_.context.wake_by(queue_.front().arrival + kFailedLoginDelay);
  }
}

void Connection::before_write(std::uint64_t serial) {
  // A sync need not wait here: that a later write has committed is proof enough of the leader.
  while (!queue_.empty() && queue_.front().kind != Kind::write) {
    if (is_too_far_behind()) {
      ++desk_.context.metrics.refusals.slow_clients;
      give_up("it has stopped reading its replies");
      return;
    }
    answer_front();
  }
  check(!queue_.empty() && queue_.front().serial == serial, "a session's writes commit in order");
}

void Connection::after_write(const tree::WriteOutcome& outcome) {
  const Pending& write = queue_.front();
  reply({write.header.xid, desk_.context.state->applied(), outcome.error}, outcome.body);
  desk_.write_bytes -= forwarded_size(write);
  --queued_writes_;
  pop_front();
}

void Connection::notify(protocol::EventType type, BytesView path, tree::Acl acl) {
  if (finished_ || !acl.permits(protocol::permission::kRead, credentials_.identities())) {
    return;
  }
  // Closed later: a reply must never show a zxid whose events the client did not get.
  overflowed_ = overflowed_ || is_too_far_behind();
  Writer out(desk_.sockets.output(socket_));
  write_event(out, desk_.context.state->applied(), type, path);
  count_sent();
}

BytesView Connection::body_of(const Pending& request, BytesView input) {
  return input.substr(0, request.size).substr(kLengthBytes + kRequestHeaderBytes);
}

void Connection::fail_authentication() {
  ++desk_.traffic.auth_failures;
  give_up("its authentication failed");
}

void Connection::answer_ready() {
  while (!queue_.empty() && is_served() && !finished_ && !is_congested() && !has_had_its_share()) {
    if (!is_ready(queue_.front())) {
      return;
    }
    answer_front();
  }
}

bool Connection::is_ready(const Pending& request) const {
  switch (request.kind) {
    case Kind::write: return false;
    case Kind::read:
      return !desk_.sockets.replies().is_full() ||
             (socket_.output.size() < MemoryBudget::kFreeBytes / 2 &&
              Reads::fits_in(MemoryBudget::kFreeBytes / 2, desk_.context.state->tree(),
                             request.header.opcode, body_of(request, input_.unread())));
    case Kind::sync: return request.confirmation <= desk_.forwarder.confirmed_read_index();
    case Kind::failed_login: return desk_.context.now >= request.arrival + kFailedLoginDelay;
    default: return true;
  }
}

void Connection::answer_front() {
  const Pending& request = queue_.front();
  const tree::State& state = *desk_.context.state;
  if (request.kind == Kind::read || request.kind == Kind::sync) {
    answer_read(request);
  } else if (request.kind == Kind::repeat) {
    const tree::WriteOutcome outcome = state.sessions().at(session_).outcomes.of(request.serial);
    reply({request.header.xid, state.applied(), outcome.error}, outcome.body);
  } else if (request.kind == Kind::refused && request.header.opcode == Opcode::close_session) {
    reply({request.header.xid, state.applied(), Error::ok});
    finish();
  } else if (request.kind == Kind::refused) {
    reply({request.header.xid, state.applied(), Error::not_read_only});
  } else if (request.kind == Kind::failed_login) {
    reply({request.header.xid, Zxid{}, request.error}, encode(DataView{}));
    fail_authentication();
  } else if (request.kind == Kind::unknown) {
    reply({request.header.xid, protocol::kNoZxid, Error::unimplemented});
    give_up(text("it sent the unknown opcode {}", raw(request.header.opcode)));
  }
  pop_front();
}

void Connection::answer_read(const Pending& request) {
  const tree::State& state = *desk_.context.state;
  const Reads reads{state.tree(), desk_.child_lists,         desk_.watches, socket_.id,
                    session_,     credentials_.identities(), effort_};
  const auto [xid, opcode] = request.header;
  Reader body(body_of(request, input_.unread()));
  Bytes& output = desk_.sockets.output(socket_);
  Writer out(output);
  if (protocol::info_of(opcode).handling == protocol::Handling::watches) {
    const Error error = reads.restore_watches(opcode, body, out, state.cluster(), extended_);
    if (error == kTooManyWatches) {
      refuse_watch();
      give_up("its watches cannot all be restored");  // No client looks at this reply.
    } else {
      reply({xid, state.applied(), error});
    }
    return;
  }

  // The reply is written in place, and taken back if the read fails.
  const std::size_t start = output.size();
  const std::size_t frame = out.begin_frame(protocol::ReplyHeader{xid, state.applied(), Error::ok});
  if (const Error error = reads.answer(opcode, body, out); error != Error::ok) {
    output.resize(start);
    if (error == kTooManyWatches) {
      refuse_watch();
    }
    reply({xid, state.applied(), error == kTooManyWatches ? Error::bad_arguments : error});
    return;
  }
  out.end_frame(frame);
  read_bytes_ += output.size() - start;
  count_sent();
}

// Had the session's expiry been proposed first, it would have been applied, and this be finished.
void Connection::answer_heartbeats() {
  while (!finished_ && !heartbeats_.empty() &&
         heartbeats_.front().confirmation <= desk_.forwarder.confirmed_read_index()) {
    reply({protocol::kPingXid, desk_.context.state->applied(), Error::ok},
          encode(heartbeats_.front().body));
    heartbeats_.erase(heartbeats_.begin());
  }
}

void Connection::reply(const protocol::ReplyHeader& header, BytesView body) {
  Writer out(desk_.sockets.output(socket_));
  const std::size_t frame = out.begin_frame(header);
  out.write_raw(body);
  out.end_frame(frame);
  count_sent();
}

void Connection::count_sent() {
  ++desk_.traffic.sent;
  ++report_.traffic.sent;
}

void Connection::pop_front() {
  const Pending& request = queue_.front();
  Context& context = desk_.context;
  const Duration latency = context.now - request.arrival;
  if (request.kind == Kind::write) {
    context.metrics.write_latency.add(latency);
  } else if (request.kind == Kind::read) {
    context.metrics.read_latency.add(latency);
  }
  desk_.traffic.latency.add(latency);
  report_.traffic.latency.add(latency);
  report_.last_reply = {request.header.opcode, request.header.xid, context.state->applied(),
                        context.wall_time, latency};
  input_.consume(request.size);
  admitted_bytes_ -= request.size;
  --desk_.outstanding;
  queue_.pop_front();
  renew_session();  // A client that we have stopped reading is not silent.
}

void Connection::renew_session() {
  if (!read_only_ && std::exchange(renewed_in_round_, desk_.forwarder.renewal_round()) !=
                         desk_.forwarder.renewal_round()) {
    desk_.forwarder.renew(session_);
  }
}

void Connection::refuse_watch() {
  ++desk_.context.metrics.refusals.watches;
  if (!std::exchange(was_refused_a_watch_, true)) {
    desk_.context.logger().warning(
        "refusing watches to session {:#x}: maxWatches is {}, and a tenth of that per connection",
        raw(session_), desk_.context.options.max_watches);
  }
}

void Connection::give_up(std::string_view reason) {
  desk_.context.logger().warning("closing the connection of session {:#x}: {}", raw(session_),
                                 reason);
  finish();
}

}  // namespace covey::server
