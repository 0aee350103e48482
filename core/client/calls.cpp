#include <algorithm>
#include <memory>
#include <utility>

#include "core/base/text.hpp"
#include "core/client/decode.hpp"
#include "core/client/encode.hpp"
#include "core/client/parts.hpp"
#include "core/protocol/path.hpp"

namespace covey::client {

CallId Client::Parts::submit(const Operation& request, const CallOptions& options,
                             std::string_view chroot, Completion done) {
  ++counts_.calls;
  Call call;
  Outcome outcome = encode_request(request, options, chroot, options_.default_acl, call);
  if (outcome.ok()) {
    outcome = admit(call);
  }
  if (!outcome.ok()) {
    answer_later(std::move(done), std::move(outcome));
    return {};
  }
  call.done = std::move(done);
  call.deadline = after(now_, options.timeout.value_or(options_.call_timeout));
  watches_.expect(call);
  return enqueue(std::move(call));
}

Outcome Client::Parts::admit(const Call& call) const {
  if (session_.state == State::closed || session_.state == State::history_lost) {
    return session_.reason;
  }
  if (closing_) {
    return {Status::closed, std::string(meaning_of(Status::closed))};
  }
  if (call.session != SessionId{} && call.session != session_.id) {
    return {Status::session_expired, text("session {:#x} has expired", raw(call.session))};
  }
  if (session_.state == State::read_only && call.needs_session()) {
    return {Status::read_only,
            text("{}: {}", describe(call, options_.chroot), session_.reason.detail)};
  }
  if (Outcome size = check_size(call); !size.ok()) {
    return {size.status, text("{}: {}", describe(call, options_.chroot), size.detail)};
  }
  if (calls_.bytes() > options_.max_queued_bytes) {
    return {Status::queue_full, text("{} calls are unanswered, and fill the limit of {} bytes",
                                     calls_.size(), options_.max_queued_bytes)};
  }
  return {};
}

Outcome Client::Parts::check_size(const Call& call) const {
  if (call.size() <= max_request_bytes_) {
    return {};
  }
  return {Status::too_large, text("the request has {} bytes, and the limit is {} (jute.maxbuffer)",
                                  call.size(), max_request_bytes_)};
}

CallId Client::Parts::enqueue(Call&& call) {
  last_call_ = successor(last_call_);
  call.id = last_call_;
  calls_.push(std::move(call));
  return last_call_;
}

void Client::Parts::create_parents(std::string_view path, protocol::CreateMode mode,
                                   const CallOptions& options, Completion done) {
  struct Progress {
    Completion done;
    std::size_t left = 0;
    Reply first_failure;  // Since the last ancestor that is known to exist.
  };
  // The last name may be the stem of a sequential one.
  if (const auto problem = protocol::path_problem(std::string(path) + '0')) {
    answer_later(std::move(done),
                 {Status::bad_arguments, text("the path {} {}", quoted_path(path), *problem)});
    return;
  }
  const std::string whole = options_.chroot + std::string(path);
  if (whole.rfind('/') == 0) {
    answer_later(std::move(done), {});
    return;
  }
  if (mode == protocol::CreateMode::recipe_parent &&
      (capabilities_ & protocol::capability::kRecipeParents) == 0) {
    mode = protocol::CreateMode::persistent;  // A plain container would take users' data with it.
  }
  const std::string fence = options_.chroot + std::string(options.fence);
  CallOptions each = options;
  each.fence = options.fence.empty() ? std::string_view{} : fence;

  const auto progress = std::make_shared<Progress>(Progress{std::move(done)});
  for (std::size_t end = whole.find('/', 1); end != std::string::npos;
       end = whole.find('/', end + 1)) {
    const bool of_chroot = end <= options_.chroot.size();
    const op::Create create{.path = std::string_view(whole).substr(0, end),
                            .mode = of_chroot ? protocol::CreateMode::persistent : mode};
    ++progress->left;
    submit(create, each, {}, [progress](Reply&& reply) {
      if (reply.ok() || reply.status == Status::node_exists) {
        progress->first_failure = {};
      } else if (progress->first_failure.ok()) {
        progress->first_failure = std::move(reply);
      }
      if (--progress->left == 0 && progress->done) {
        progress->done(std::move(progress->first_failure));
      }
    });
  }
}

void Client::Parts::remove_watch(std::string_view path, protocol::WatcherType type) {
  if (link_.phase == Phase::open && !closing_) {
    enqueue({.opcode = protocol::Opcode::remove_watches,
             .body = encode(protocol::WatcherRequest{path, type}),
             .is_internal = true});
  }
}

void Client::Parts::take_frame(BytesView frame) {
  Reader body(frame);
  const auto header = body.read<protocol::ReplyHeader>();
  const Call* awaited = calls_.awaited();
  if (header.xid == protocol::kEventXid) {
    ++counts_.watch_events;
    watches_.deliver(body.read<protocol::WatchEvent>());
  } else if (header.xid == protocol::kPingXid) {
    if (header.error == protocol::Error::ok) {
      heartbeats_.confirm(body);
      dialer_.reset_backoff();
    }
  } else if (body.ok() && awaited != nullptr && awaited->xid == header.xid) {
    take_reply(header, body);
  } else {
    lose_link("it sent a reply out of turn");
  }
}

void Client::Parts::take_reply(const protocol::ReplyHeader& header, Reader& body) {
  const Call& awaited = *calls_.awaited();
  Reply reply = decode_reply(awaited, header.error, body, options_.chroot);
  if (!body.ok()) {
    lose_link("it sent a malformed reply");
    return;
  }
  if (reply.status == Status::session_expired) {
    // This says nothing about an earlier sending. The next handshake settles what remains.
    if (awaited.is_write() && awaited.times_sent == 1) {
      Call refused = calls_.take_awaited();
      answer_later(std::move(refused.done), {reply.status, reply.detail});
    }
    lose_link("it says that the session has ended or moved");
    return;
  }

  const Call call = calls_.take_awaited();
  if (call.is_internal) {
    // `last_zxid_` stays, in case this connection ends before every watch has been restored.
    if (call.opcode == protocol::Opcode::sasl) {
      continue_login(reply);
    } else if (call.opcode == protocol::Opcode::auth && !reply.ok()) {
      finish({Status::auth_failed, reply.detail});
    }
    return;
  }
  dialer_.reset_backoff();
  if (header.zxid != protocol::kNoZxid) {
    last_zxid_ = std::max(last_zxid_, header.zxid);
  }
  if (call.opcode == protocol::Opcode::auth && reply.ok()) {
    const auto request = Reader(call.body).read<protocol::AuthRequest>();
    Credential credential{std::string(request.scheme), Bytes(request.credentials)};
    if (std::ranges::count(credentials_, credential) == 0) {
      credentials_.push_back(std::move(credential));
    }
  }
  watches_.settle(call, reply.status);
  if (call.done) {
    call.done(std::move(reply));
  }
}

void Client::Parts::continue_login(const Reply& reply) {
  std::optional<Call> next;
  const Outcome outcome = reply.ok() ? link_.login->take(reply.data, environment_.entropy, next)
                                     : Outcome{Status::auth_failed, reply.detail};
  if (!outcome.ok()) {
    finish(outcome);
  } else if (next) {
    calls_.push_front({std::move(*next)});
  }
}

// For a call that will get no reply. Only here is it decided whether the outcome is known.
void Client::Parts::fail(Call&& call, const Outcome& cause) {
  watches_.settle(call, Status::cancelled);
  if (!call.done) {
    return;
  }
  counts_.unknown_outcomes += call.may_have_applied() ? 1 : 0;
  const std::string subject = describe(call, options_.chroot);
  answer_later(std::move(call.done),
               call.may_have_applied()
                   ? Outcome{Status::outcome_unknown,
                             text("{} may or may not have been applied: {}", subject, cause.detail)}
                   : Outcome{cause.status, text("{}: {}", subject, cause.detail)});
}

void Client::Parts::fail_all(std::vector<Call> calls, const Outcome& cause) {
  for (Call& call : calls) {
    fail(std::move(call), cause);
  }
}

// The writes that wait behind one in doubt fail too: their caller may have counted on it.
void Client::Parts::fail_writes_in_doubt(const std::function<bool(const Call&)>& in_doubt,
                                         const Outcome& cause) {
  bool doubt = false;
  fail_all(calls_.withdraw_if([&](const Call& call) {
    doubt = doubt || in_doubt(call);
    return doubt && call.is_write() &&
           (call.opcode != protocol::Opcode::close_session || call.times_sent > 0);
  }),
           cause);
}

void Client::Parts::fail_overdue_calls() {
  std::vector<Call> overdue = calls_.withdraw_overdue(now_);
  if (overdue.empty()) {
    return;
  }
  fail_all(std::move(overdue),
           link_.phase == Phase::open
               ? Outcome{Status::timeout, text("{} did not answer within the timeout",
                                               to_string(options_.servers[dialer_.server()]))}
               : unavailability());
}

void Client::Parts::answer_later(Completion done, Outcome outcome) {
  if (done) {
    agenda_.defer([done = std::move(done), outcome = std::move(outcome)] { done({outcome}); });
  }
}

}  // namespace covey::client
