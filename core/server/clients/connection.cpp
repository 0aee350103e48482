#include "core/server/clients/connection.hpp"

#include <utility>

#include "core/base/check.hpp"

namespace covey::server {
namespace {

using protocol::Error;
using protocol::Handling;
using protocol::Opcode;

// The refusal of a SASL login is delayed. kazoo misses a refusal that arrives before the thread in
// its start() has woken, and then waits for its whole timeout.
constexpr Milliseconds kFailedLoginDelay{200};

}  // namespace

Connection::Connection(ClientsContext& clients, CompletedHandshake handshake)
    : clients_(clients),
      context_(clients.context),
      socket_(handshake.socket),
      session_(handshake.session),
      generation_(handshake.info.generation),
      extended_(handshake.info.keeps_outcomes),
      read_only_(handshake.read_only),
      credentials_(context_.options, handshake.origin),
      stats_(context_, clients.stats,
             {std::move(handshake.origin), session_, Milliseconds{handshake.info.timeout_ms},
              context_.wall_time}),
      queue_(std::move(handshake.input), handshake.info.last_serial),
      flow_(clients.budgets, socket_, queue_,
            context_.options.max_request_bytes + (extended_ ? protocol::kWriteSerialBytes : 0)) {}

void Connection::receive(BytesView bytes) {
  queue_.receive(bytes);
  renew_session();
}

bool Connection::advance() {
  if (events_overflowed_) {
    ++context_.metrics.refusals.slow_clients;
    finish_with_warning("it has stopped reading its watch events");
  }
  flow_.begin_pass();
  answer_heartbeats();
  answer_ready();
  while (is_served() && !ending_ && admit_next()) {
    answer_ready();
  }
  if (finished_) {
    return false;
  }
  if (queue_.front_is(RequestKind::failed_login) && !front_is_ready()) {
    context_.wake_by(queue_.front().arrival + kFailedLoginDelay);
  }
  return flow_.end_pass() != Blocked::no || !heartbeats_.empty() ||
         queue_.front_is(RequestKind::sync) || queue_.front_is(RequestKind::failed_login);
}

bool Connection::admit_next() {
  BytesView input = queue_.unadmitted();
  if (flow_.next_request_is_too_large()) {
    ++context_.metrics.refusals.large_requests;
    finish_with_warning(text("it sent a request of {} bytes, and the limit (jute.maxbuffer) is {}",
                             claimed_length(input).value_or(0),
                             context_.options.max_request_bytes));
    return false;
  }
  const auto frame = take_frame(input);
  if (!frame) {
    return false;
  }
  Reader reader(*frame);
  const auto header = reader.read<protocol::RequestHeader>();
  if (!reader.ok()) {
    finish_with_warning("it sent a request that is too short for a header");
    return false;
  }
  // A login waits for an empty queue. Each request therefore runs with the identities that came
  // before it, even if it is submitted twice.
  const Handling handling = protocol::info_of(header.opcode).handling;
  if (flow_.check_admission(handling == Handling::write) != Blocked::no ||
      (handling == Handling::login && !queue_.empty())) {
    return false;
  }
  flow_.admitted();
  stats_.admitted();
  start(queue_.admit(header, kLengthBytes + frame->size(), context_.now), handling, reader.rest());
  return true;
}

// Sets the request's kind, and does the work that need not wait for earlier requests.
void Connection::start(QueuedRequest& request, Handling handling, BytesView body) {
  if (handling != Handling::login && !credentials_.has_required_scheme()) {
    request.kind = RequestKind::answered;
    reply({request.header.xid, Zxid{}, Error::session_closed_require_auth});
    finish_with_warning(
        "it sent a request before logging in, and this server requires authentication");
    return;
  }
  if (read_only_ && (handling == Handling::write || handling == Handling::sync)) {
    request.kind = RequestKind::needs_quorum;
    return;
  }
  switch (handling) {
    case Handling::read:
    case Handling::watches: break;
    case Handling::write: start_write(request, body); break;
    case Handling::login: log_in(request, body); break;
    case Handling::sync:
      request.kind = RequestKind::sync;
      request.read_index = clients_.forwarder.request_read_index();
      break;
    case Handling::ping:
      request.kind = RequestKind::answered;
      start_ping(body);
      break;
    case Handling::nested:
    case Handling::unknown:
      request.kind = RequestKind::unknown;
      ending_ = true;
      break;
  }
}

void Connection::start_write(const QueuedRequest& request, BytesView body) {
  queue_.mark_as_write(extended_ ? std::optional(Reader(body).read<protocol::WriteSerial>().serial)
                                 : std::nullopt);
  if (request.kind == RequestKind::write) {
    flow_.reserve_write(forwarded_size(request));
    ending_ = request.header.opcode == Opcode::close_session;
    submit(request, body);
  }
}

void Connection::start_ping(BytesView body) {
  if (!extended_) {
    reply({protocol::kPingXid, context_.state->applied(), Error::ok});
    return;
  }
  renew_session();
  const std::uint64_t read_index = clients_.forwarder.request_read_index();
  if (heartbeats_.empty() || heartbeats_.back().read_index != read_index) {
    heartbeats_.push_back({read_index, {}});
  }
  heartbeats_.back().body = Reader(body).read<protocol::Heartbeat>();
}

void Connection::log_in(QueuedRequest& request, BytesView body) {
  const auto [error, reply_body] =
      credentials_.answer_login(request.header.opcode, body, context_.environment.entropy);
  if (error != Error::ok && request.header.opcode == Opcode::sasl) {
    request.kind = RequestKind::failed_login;  // The reply waits for kFailedLoginDelay.
    request.error = error;
    ending_ = true;
    return;
  }
  request.kind = RequestKind::answered;
  reply({request.header.xid, Zxid{}, error}, reply_body);
  if (error != Error::ok) {
    fail_authentication();
  }
}

void Connection::submit(const QueuedRequest& write, BytesView body) {
  Reader reader(body);
  const protocol::WriteSerial serial{write.serial,
                                     extended_ ? reader.read<protocol::WriteSerial>().answered : 0};
  clients_.forwarder.submit(tree::WriteRequest{session_, generation_, serial,
                                               credentials_.identities(), write.header.opcode,
                                               reader.rest()});
}

void Connection::resubmit() {
  renewed_in_round_ = 0;  // Only the old leader may have heard the last renewal.
  renew_session();
  queue_.for_each_write(
      [this](const QueuedRequest& write, BytesView body) { submit(write, body); });
}

void Connection::before_write(std::uint64_t serial) {
  // A sync need not wait here, because the commit of a later write has confirmed the leader.
  while (!queue_.empty() && queue_.front().kind != RequestKind::write) {
    if (flow_.is_too_far_behind()) {
      ++context_.metrics.refusals.slow_clients;
      finish_with_warning("it has stopped reading its replies");
      return;
    }
    answer_front();
  }
  check(!queue_.empty() && queue_.front().serial == serial, "a session's writes commit in order");
}

void Connection::after_write(const tree::WriteOutcome& outcome) {
  reply({queue_.front().header.xid, context_.state->applied(), outcome.error}, outcome.body);
  flow_.release_write(forwarded_size(queue_.front()));
  pop_front();
}

void Connection::notify(protocol::EventType type, BytesView path, tree::Acl acl) {
  if (finished_ || !acl.permits(protocol::permission::kRead, credentials_.identities())) {
    return;
  }
  // Even a client that is too far behind gets the event, because a reply must never show a zxid
  // whose events the client did not get. The next advance() closes the connection.
  events_overflowed_ = events_overflowed_ || flow_.is_too_far_behind();
  Writer out(clients_.sockets.output(socket_));
  write_event(out, context_.state->applied(), type, path);
  stats_.sent();
}

void Connection::answer_ready() {
  while (!queue_.empty() && is_served() && !finished_ && flow_.check_reply() == Blocked::no &&
         front_is_ready()) {
    answer_front();
  }
}

bool Connection::front_is_ready() const {
  const QueuedRequest& request = queue_.front();
  const auto fits_in = [&](std::size_t bytes) {
    return Reads::fits_in(bytes, context_.state->tree(), request.header.opcode,
                          queue_.front_body());
  };
  switch (request.kind) {
    case RequestKind::write: return false;  // after_write() answers it.
    case RequestKind::read: return flow_.check_read(fits_in) == Blocked::no;
    case RequestKind::sync: return request.read_index <= clients_.forwarder.confirmed_read_index();
    case RequestKind::failed_login: return context_.now >= request.arrival + kFailedLoginDelay;
    default: return true;
  }
}

void Connection::answer_front() {
  const QueuedRequest& request = queue_.front();
  const auto [xid, opcode] = request.header;
  const tree::State& state = *context_.state;
  if (request.kind == RequestKind::read || request.kind == RequestKind::sync) {
    answer_read(request.header);
  } else if (request.kind == RequestKind::repeated_write) {
    const tree::WriteOutcome outcome = state.sessions().at(session_).outcomes.of(request.serial);
    reply({xid, state.applied(), outcome.error}, outcome.body);
  } else if (request.kind == RequestKind::needs_quorum && opcode == Opcode::close_session) {
    reply({xid, state.applied(), Error::ok});
    finish();
  } else if (request.kind == RequestKind::needs_quorum) {
    reply({xid, state.applied(), Error::not_read_only});
  } else if (request.kind == RequestKind::failed_login) {
    reply({xid, Zxid{}, request.error}, encode(DataView{}));
    fail_authentication();
  } else if (request.kind == RequestKind::unknown) {
    reply({xid, protocol::kNoZxid, Error::unimplemented});
    finish_with_warning(text("it sent the unknown opcode {}", raw(opcode)));
  }
  pop_front();
}

void Connection::answer_read(protocol::RequestHeader header) {
  const auto [xid, opcode] = header;
  const tree::State& state = *context_.state;
  const Reads reads{state.tree(), clients_.child_lists,      clients_.watches, socket_.id,
                    session_,     credentials_.identities(), flow_.effort()};
  Reader body(queue_.front_body());
  Bytes& output = clients_.sockets.output(socket_);
  Writer out(output);
  if (protocol::info_of(opcode).handling == Handling::watches) {
    const Error error = reads.restore_watches(opcode, body, out, state.cluster(), extended_);
    if (error == kTooManyWatches) {
      report_refused_watch();
      // No client checks the reply to set_watches, so an error would go unnoticed.
      finish_with_warning("restoring its watches would exceed maxWatches");
    } else {
      reply({xid, state.applied(), error});
    }
    return;
  }

  // The reply is written in place, and taken back if the read fails.
  const std::size_t reply_start = output.size();
  const std::size_t frame = out.begin_frame(protocol::ReplyHeader{xid, state.applied(), Error::ok});
  if (const Error error = reads.answer(opcode, body, out); error != Error::ok) {
    output.resize(reply_start);
    if (error == kTooManyWatches) {
      report_refused_watch();
    }
    reply({xid, state.applied(), error == kTooManyWatches ? Error::bad_arguments : error});
    return;
  }
  out.end_frame(frame);
  flow_.count_read_reply(output.size() - reply_start);
  stats_.sent();
}

// The reply promises that the session is alive. If the leader had proposed its expiry before the
// read index, that expiry would have been applied by now, and this connection would be finished.
void Connection::answer_heartbeats() {
  while (!finished_ && !heartbeats_.empty() &&
         heartbeats_.front().read_index <= clients_.forwarder.confirmed_read_index()) {
    reply({protocol::kPingXid, context_.state->applied(), Error::ok},
          encode(heartbeats_.front().body));
    heartbeats_.erase(heartbeats_.begin());
  }
}

void Connection::reply(const protocol::ReplyHeader& header, BytesView body) {
  Writer out(clients_.sockets.output(socket_));
  const std::size_t frame = out.begin_frame(header);
  out.write_raw(body);
  out.end_frame(frame);
  stats_.sent();
}

void Connection::pop_front() {
  stats_.answered(queue_.front());
  queue_.pop();
  renew_session();  // The client may seem silent only because flow control has paused its socket.
}

void Connection::renew_session() {
  const std::uint64_t round = clients_.forwarder.renewal_round();
  if (!read_only_ && std::exchange(renewed_in_round_, round) != round) {
    clients_.forwarder.renew(session_);
  }
}

void Connection::report_refused_watch() {
  ++context_.metrics.refusals.watches;
  if (!std::exchange(was_refused_a_watch_, true)) {
    context_.logger().warning(
        "refusing watches to session {:#x}: maxWatches is {}, and one connection may have a tenth "
        "of that. Raise maxWatches, or watch fewer nodes",
        raw(session_), context_.options.max_watches);
  }
}

void Connection::fail_authentication() {
  ++clients_.stats.traffic.auth_failures;
  finish_with_warning("its authentication failed");
}

void Connection::finish_with_warning(std::string_view reason) {
  context_.logger().warning("closing the connection of session {:#x}: {}", raw(session_), reason);
  finish();
}

}  // namespace covey::server
