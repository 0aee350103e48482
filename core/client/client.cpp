#include "core/client/client.hpp"

#include <algorithm>
#include <utility>

#include "core/base/text.hpp"
#include "core/client/parts.hpp"

namespace covey::client {

Client::Client(Options options, Environment environment, Instant now)
    : parts_(std::make_unique<Parts>(std::move(options), std::move(environment), now)) {}

Client::~Client() = default;

void Client::begin_turn(Instant now) {
  parts_->begin_turn(now);
}

const Effects& Client::end_turn() {
  return parts_->end_turn();
}

void Client::connected(ConnectionId connection) {
  if (parts_->is_current(connection) && parts_->link_.phase == Parts::Phase::dialling) {
    parts_->dialer_.set_dial_status({});
    parts_->greet();
  } else if (parts_->scout_.uses(connection)) {
    parts_->scout_.connected();
  }
}

void Client::receive(ConnectionId connection, BytesView bytes) {
  if (parts_->is_current(connection)) {
    parts_->receive(bytes);
  } else if (parts_->scout_.uses(connection)) {
    parts_->hear_scout(bytes);
  }
}

void Client::disconnected(ConnectionId connection, std::string_view reason) {
  if (!parts_->is_current(connection) || parts_->link_.phase != Parts::Phase::greeting) {
    connection_failed(connection, reason);
    return;
  }
  // ZooKeeper gives no reason, whichever of these it is.
  std::string explained(reason);
  explained += " during the handshake (it may have no quorum or too many connections";
  explained += parts_->last_zxid_ == Zxid{}
                   ? ")"
                   : text(", or be behind zxid {:#x})", raw(parts_->last_zxid_));
  parts_->link_.id = {};  // The driver closes this one unasked.
  parts_->lose_link(explained, /*declined=*/true);
}

void Client::connection_failed(ConnectionId connection, std::string_view reason) {
  if (parts_->scout_.uses(connection)) {
    parts_->scout_.end_attempt(parts_->now_);
  }
  if (parts_->is_current(connection)) {
    parts_->link_.id = {};
    parts_->lose_link(std::string(reason));
  }
}

void Client::set_dial_status(ConnectionId connection, std::string_view reason) {
  if (parts_->is_current(connection)) {
    parts_->dialer_.set_dial_status(reason);
  }
}

BytesView Client::output(ConnectionId connection) const {
  if (parts_->scout_.uses(connection)) {
    return parts_->scout_.output();
  }
  return parts_->is_current(connection) ? parts_->link_.output.unread() : BytesView{};
}

bool Client::sent(ConnectionId connection, std::size_t bytes) {
  if (parts_->scout_.uses(connection)) {
    parts_->scout_.sent(bytes);
  }
  if (!parts_->is_current(connection)) {
    return false;
  }
  Parts::Link& link = parts_->link_;
  link.output.consume(bytes);
  return link.output_was_full && link.output.empty();
}

CallId Client::submit(const Operation& request, const CallOptions& options, Completion done) {
  return parts_->submit(request, options, parts_->options_.chroot, std::move(done));
}

void Client::cancel(CallId call, std::string_view cause) {
  if (auto withdrawn = parts_->calls_.withdraw(call)) {
    parts_->fail(
        std::move(*withdrawn),
        {Status::cancelled, std::string(cause.empty() ? meaning_of(Status::cancelled) : cause)});
  }
}

void Client::create_parents(std::string_view path, protocol::CreateMode mode,
                            const CallOptions& options, Completion done) {
  parts_->create_parents(path, mode, options, std::move(done));
}

// A sync is answered only behind the credentials, and needs no permission.
CallId Client::await_connection(Duration timeout, Completion done) {
  return submit(op::Sync{}, {.timeout = timeout}, [done = std::move(done)](Reply&& reply) {
    constexpr std::string_view kSubject = R"(sync "/": )";
    if (reply.status == Status::read_only) {
      reply = {};
    } else if (reply.detail.starts_with(kSubject)) {
      reply.detail.erase(0, kSubject.size());
    }
    if (done) {
      done(std::move(reply));
    }
  });
}

WatcherId Client::add_watcher(WatchHandler handler) {
  return parts_->watches_.add_watcher(std::move(handler));
}

void Client::remove_watcher(WatcherId watcher) {
  parts_->watches_.remove_watcher(watcher);
}

SessionListenerId Client::add_session_listener(SessionHandler handler) {
  parts_->last_observer_ = successor(parts_->last_observer_);
  parts_->observers_.emplace(parts_->last_observer_, std::move(handler));
  return parts_->last_observer_;
}

void Client::remove_session_listener(SessionListenerId observer) {
  parts_->observers_.erase(observer);
}

void Client::close(Duration timeout) {
  parts_->close(timeout);
}

Timer Client::set_timer(Instant due, std::function<void()> work) {
  return parts_->agenda_.set_timer(due, std::move(work));
}

void Client::cancel_timer(Timer timer) {
  parts_->agenda_.cancel_timer(timer);
}

void Client::defer(std::function<void()> work) {
  parts_->agenda_.defer(std::move(work));
}

std::uint64_t Client::random() {
  return parts_->environment_.entropy();
}

Instant Client::now() const {
  return parts_->now_;
}

const Options& Client::options() const {
  return parts_->options_;
}

const Logger& Client::logger() const {
  return parts_->environment_.logger;
}

const Session& Client::session() const {
  return parts_->session_;
}

Instant Client::session_deadline() const {
  const bool ending = parts_->closing_ || parts_->session_.id == SessionId{};
  // A read-only server's answers to pings promise nothing.
  const Instant promised = parts_->is_sure_of_session()
                               ? parts_->heartbeats_.session_deadline()
                               : std::min(parts_->heartbeats_.session_deadline(), parts_->now_);
  return ending ? parts_->now_ : promised;
}

std::optional<std::size_t> Client::server() const {
  return parts_->link_.phase == Parts::Phase::open ? std::optional(parts_->dialer_.server())
                                                   : std::nullopt;
}

Outcome Client::unavailability() const {
  return parts_->unavailability();
}

Counts Client::counts() const {
  Counts counts = parts_->counts_;
  counts.pending_calls = parts_->calls_.size();
  counts.watched_paths = parts_->watches_.paths();
  return counts;
}

std::size_t Client::open_items() const {
  return parts_->watches_.size() + parts_->calls_.size() + parts_->agenda_.size();
}

}  // namespace covey::client
