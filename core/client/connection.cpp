#include <algorithm>
#include <utility>

#include "core/base/check.hpp"
#include "core/base/text.hpp"
#include "core/client/parts.hpp"

namespace covey::client {
namespace {

constexpr std::size_t kMaxGreetingBytes = kKiB;
constexpr std::size_t kWatchBatchBytes = 128 * kKiB;
constexpr Milliseconds kShortestAttempt{500};
constexpr Milliseconds kLongestAttempt{5000};

constexpr std::string_view kNotOurProtocol =
    "it does not speak ZooKeeper's client protocol (is this a TLS, HTTP or peer port?)";

}  // namespace

Client::Parts::Parts(Options options, Environment environment, Instant now)
    : options_(std::move(options)),
      environment_(std::move(environment)),
      now_(now),
      password_(protocol::kPasswordBytes, '\0'),
      credentials_(options_.credentials),
      dialer_(options_, environment_.entropy, now),
      scout_(options_.servers, effects_.probe),
      calls_(options_.first_xid),
      watches_(options_.chroot, [this](std::string_view path, protocol::WatcherType type) {
        remove_watch(path, type);
      }) {
  check(validate(options_).ok(), "a client's options have been validated");
  session_.timeout = options_.session_timeout;
}

void Client::Parts::begin_turn(Instant now) {
  now_ = now;
  effects_.close = {};
  effects_.dial.reset();
  effects_.probe.close = {};
  effects_.probe.dial.reset();
  if (is_sure_of_session() && now >= heartbeats_.session_deadline()) {
    change_state(State::lost, {Status::session_expired,
                               text("no server has confirmed the session within its {} ms timeout",
                                    session_.timeout.count())});
    if (link_.phase == Phase::open) {
      lose_link("it did not confirm the session in time");
    }
  }
}

const Effects& Client::Parts::end_turn() {
  judge_link();
  if (now_ >= calls_.next_deadline()) {
    fail_overdue_calls();
  }
  agenda_.run(now_);

  if (link_.phase == Phase::open) {
    if (now_ >= heartbeats_.next_ping()) {
      heartbeats_.send(now_, link_.output.back());
    }
    link_.output_was_full = calls_.send(link_.output, session_.exactly_once);
    if (now_ >= scout_.next_turn()) {
      scout_.advance(now_, next_connection(), attempt_limit());
    }
  } else if (link_.phase == Phase::idle && session_.state != State::closed &&
             now_ >= dialer_.next_dial()) {
    dial();
  }
  effects_.next_turn = next_turn();
  return effects_;
}

void Client::Parts::judge_link() {
  if (link_.phase == Phase::open && now_ >= heartbeats_.connection_deadline()) {
    lose_link("it stopped answering");
  } else if (now_ >= link_.give_up) {
    lose_link(link_.phase == Phase::dialling
                  ? dialer_.timeout_reason()
                  : "it accepted the connection but gave no session (it may have no quorum)");
  }
}

void Client::Parts::dial() {
  link_.id = next_connection();
  link_.phase = Phase::dialling;
  link_.give_up = now_ + attempt_limit();
  effects_.dial = Dial{link_.id, options_.servers[dialer_.server()], dialer_.server()};
}

ConnectionId Client::Parts::next_connection() {
  last_connection_ = successor(last_connection_);
  return last_connection_;
}

Duration Client::Parts::attempt_limit() const {
  return std::clamp(session_.timeout / 4, kShortestAttempt, kLongestAttempt);
}

Instant Client::Parts::next_turn() const {
  Instant next = std::min({agenda_.next_timer(), calls_.next_deadline(), link_.give_up});
  if (is_sure_of_session()) {
    next = std::min(next, heartbeats_.session_deadline());
  }
  if (link_.phase == Phase::open) {
    next = std::min(
        {next, heartbeats_.next_ping(), heartbeats_.connection_deadline(), scout_.next_turn()});
  } else if (link_.phase == Phase::idle && session_.state != State::closed) {
    next = std::min(next, dialer_.next_dial());
  }
  return next;
}

void Client::Parts::greet() {
  link_.phase = Phase::greeting;
  link_.greeted = now_;
  const bool read_only = dialer_.is_in_read_only_round();
  protocol::write_frame(
      link_.output.back(),
      protocol::ConnectRequest{
          .last_zxid_seen = last_zxid_,
          .timeout_ms = static_cast<std::int32_t>(options_.session_timeout.count()),
          .session = read_only ? SessionId{} : session_.id,
          .password = password_,
          .read_only = read_only,
          .extension_version = options_.extensions ? protocol::kExtensionVersion : 0,
          .capabilities = protocol::capability::kAll,
          .known_cluster = cluster_,
      });
}

void Client::Parts::receive(BytesView bytes) {
  heartbeats_.heard(now_);
  const ConnectionId connection = link_.id;
  // Taken out of the link, which a frame can end.
  ByteQueue input = std::exchange(link_.input, {});
  const bool buffered = !input.empty();
  if (buffered) {
    input.back().append(bytes);
    bytes = input.unread();
  }
  while (const auto length = claimed_length(bytes)) {
    const bool open = link_.phase == Phase::open;
    if (*length > (open ? options_.max_reply_bytes : kMaxGreetingBytes)) {
      refuse_oversized_frame(*length);
      return;
    }
    const auto frame = covey::take_frame(bytes);
    if (!frame) {
      break;
    }
    open ? take_frame(*frame) : take_greeting(*frame);
    if (!is_current(connection)) {
      return;
    }
  }
  if (buffered) {
    input.consume(input.size() - bytes.size());
  } else {
    input.back().append(bytes);
  }
  link_.input = std::move(input);
}

void Client::Parts::refuse_oversized_frame(std::size_t length) {
  if (link_.phase != Phase::open) {
    lose_link(std::string(kNotOurProtocol));
    return;
  }
  const std::string problem = text("the reply has {} bytes, and this client's limit is {}", length,
                                   options_.max_reply_bytes);
  if (calls_.awaited() != nullptr) {
    fail(calls_.take_awaited(), {Status::too_large, problem});  // Asking again would not help.
  }
  lose_link(problem);
}

void Client::Parts::take_greeting(BytesView frame) {
  const auto response = protocol::read_connect_response(frame);
  if (!response) {
    lose_link(std::string(kNotOurProtocol));
  } else if (response->extensions &&
             response->extensions->refusal == protocol::SessionRefusal::history_behind) {
    history_refused_ = true;
    lose_link(
        text("its cluster never reached zxid {:#x}, which this client has seen", raw(last_zxid_)));
  } else if (response->extensions &&
             response->extensions->refusal == protocol::SessionRefusal::other_cluster) {
    history_refused_ = true;
    lose_link(text("it belongs to cluster {:016x}, and this client has used cluster {:016x}",
                   raw(response->extensions->cluster), raw(cluster_)));
  } else if (dialer_.is_in_read_only_round()) {
    take_read_only_greeting(*response);
  } else if (response->read_only == true) {
    lose_link("it offered a read-only session unasked");
  } else if (response->timeout_ms > 0) {
    open(*response);
  } else if (session_.id == SessionId{}) {
    lose_link("it refused a new session");
  } else {
    end_session();
  }
}

void Client::Parts::open(const protocol::ConnectResponse& response) {
  const bool new_session = session_.id == SessionId{};
  if (response.session == SessionId{} || (!new_session && response.session != session_.id)) {
    lose_link("it answered for another session");
    return;
  }
  counts_.sessions += new_session ? 1 : 0;
  password_ = response.password;
  // ZooKeeper has no id, and data that is imported from it gets a new one.
  if (!response.extensions || response.extensions->cluster != ClusterId{}) {
    cluster_ = response.extensions ? response.extensions->cluster : ClusterId{};
  }
  session_.id = response.session;
  session_.timeout = Milliseconds{response.timeout_ms};
  begin_serving(response);
  restore_connection_state(new_session);

  environment_.logger.info("Connected to {} with session {:#x} and a timeout of {} ms",
                           to_string(options_.servers[dialer_.server()]), raw(session_.id),
                           session_.timeout.count());
  change_state(State::connected, {});
  watches_.ask_to_read_again();
}

void Client::Parts::begin_serving(const protocol::ConnectResponse& response) {
  ++counts_.connections;
  link_.phase = Phase::open;
  link_.give_up = kNever;
  history_refused_ = false;
  session_.exactly_once = options_.extensions && response.extensions.has_value();
  capabilities_ = session_.exactly_once ? response.extensions->capabilities : 0;
  max_request_bytes_ =
      response.extensions ? response.extensions->max_request_bytes : options_.max_request_bytes;
  heartbeats_.start(link_.greeted, Milliseconds{response.timeout_ms}, session_.exactly_once);

  if (!session_.exactly_once) {
    fail_writes_in_doubt(&Call::may_have_applied, {Status::unavailable, "the connection was lost"});
  }
  for (Call& call : calls_.withdraw_if([this](const Call& one) { return !check_size(one).ok(); })) {
    const Outcome refusal = check_size(call);
    fail(std::move(call), refusal);
  }
}

// Identities and watches belong to a connection, and are needed before any call is sent again.
void Client::Parts::restore_connection_state(bool new_session) {
  std::vector<Call> calls;
  calls.reserve(credentials_.size());
  for (const Credential& credential : credentials_) {
    if (credential.scheme == kSaslScheme) {
      link_.login.emplace(credential.secret);
      calls.insert(calls.begin(), SaslLogin::first_call());
      continue;
    }
    calls.push_back({
        .opcode = protocol::Opcode::auth,
        .body = encode(protocol::AuthRequest{0, credential.scheme, credential.secret}),
    });
  }
  if (new_session && last_zxid_ != Zxid{}) {
    // The last session's unanswered writes may have been committed after anything that we saw.
    calls.push_back({.opcode = protocol::Opcode::sync, .body = encode(BytesView{"/"})});
  }
  for (Call& batch :
       watches_.set_watches_calls(last_zxid_, std::min(kWatchBatchBytes, max_request_bytes_ / 2))) {
    calls.push_back(std::move(batch));
  }
  for (Call& call : calls) {
    call.is_internal = true;
  }
  calls_.push_front(std::move(calls));
}

void Client::Parts::end_session() {
  const Outcome reason{Status::session_expired,
                       text("session {:#x} has expired", raw(session_.id))};
  forget_link();
  if (closing_) {
    finish({Status::closed, std::string(meaning_of(Status::closed))});
    return;
  }
  environment_.logger.warning("Opening a new session: {}", reason.detail);
  // A write belongs to its session, because its caller may have counted on a lock.
  fail_all(calls_.withdraw_if(
               [](const Call& call) { return call.is_write() || call.session != SessionId{}; }),
           reason);
  calls_.restart_serials();
  session_.id = {};
  password_.assign(protocol::kPasswordBytes, '\0');
  change_state(State::expired, reason);
}

void Client::Parts::lose_link(const std::string& reason, bool declined) {
  const std::string failure = text("{}: {}", to_string(options_.servers[dialer_.server()]), reason);
  const bool was_open = link_.phase == Phase::open;
  forget_link();
  const bool round_failed = dialer_.failed(reason, declined, now_);
  if (was_open) {
    environment_.logger.info("Lost the connection to {}", failure);
    const Outcome cause{Status::unavailable, text("lost the connection to {}", failure)};
    fail_writes_in_doubt(
        [](const Call& call) { return call.may_have_applied() && call.serial == 0; }, cause);
    if (session_.state == State::connected) {
      change_state(State::suspended, cause);
    } else if (session_.state == State::read_only) {
      leave_read_only(cause);
    }
  } else {
    environment_.logger.debug("Cannot connect to {}", failure);
  }
  if (round_failed) {
    after_failed_round();
  }
}

void Client::Parts::forget_link() {
  if (link_.id != ConnectionId{}) {
    effects_.close = link_.id;
  }
  link_ = {};
  scout_.stop();
  calls_.rewind();
  fail_all(calls_.withdraw_if([](const Call& call) { return call.is_internal || call.abandoned; }),
           {Status::unavailable});
}

void Client::Parts::after_failed_round() {
  if (closing_) {
    finish({Status::closed, text("the client was closed while {}", unavailability().detail)});
  } else if (std::exchange(history_refused_, false) && session_.state != State::history_lost) {
    // The dialling goes on, because the right servers may yet come back.
    const Outcome reason{Status::history_lost,
                         text("{} (was it wiped? Then make a new client): {}",
                              meaning_of(Status::history_lost), dialer_.failures())};
    environment_.logger.error("Cannot go on: {}", reason.detail);
    fail_all(calls_.withdraw_if([](const Call&) { return true; }), reason);
    change_state(State::history_lost, reason);
  } else if (options_.allow_read_only && session_.state != State::history_lost) {
    dialer_.begin_read_only_round();
  }
}

void Client::Parts::close(Duration timeout) {
  if (std::exchange(closing_, true)) {
    return;
  }
  const auto finished = [this] {
    finish({Status::closed, std::string(meaning_of(Status::closed))});
  };
  if (session_.id == SessionId{} && calls_.size() == 0) {
    agenda_.defer(finished);
    return;
  }
  enqueue({
      .opcode = protocol::Opcode::close_session,
      .done = [finished](Reply&&) { finished(); },
      .deadline = after(now_, timeout),
  });
}

void Client::Parts::finish(const Outcome& reason) {
  if (session_.state == State::closed) {
    return;
  }
  closing_ = true;
  forget_link();
  fail_all(calls_.withdraw_if([](const Call&) { return true; }), reason);
  change_state(State::closed, reason);
}

void Client::Parts::change_state(State state, Outcome reason) {
  session_.state = state;
  session_.reason = std::move(reason);
  // Observers may add and remove observers.
  for (auto next = observers_.begin(); next != observers_.end();) {
    const auto [id, handler] = *next;
    handler(session_);
    next = observers_.upper_bound(id);
  }
}

bool Client::Parts::is_current(ConnectionId connection) const {
  return connection == link_.id && link_.phase != Phase::idle;
}

bool Client::Parts::is_sure_of_session() const {
  return session_.state == State::connected || session_.state == State::suspended;
}

Outcome Client::Parts::unavailability() const {
  if (session_.state == State::read_only) {
    return session_.reason;
  }
  return {Status::unavailable, text("{}: {}", meaning_of(Status::unavailable), dialer_.failures())};
}

}  // namespace covey::client
