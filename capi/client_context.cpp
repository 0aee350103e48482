#include "capi/client_context.hpp"

#include <algorithm>
#include <chrono>
#include <system_error>
#include <utility>

#include "capi/recipe.hpp"
#include "core/base/text.hpp"
#include "core/os/signals.hpp"

namespace covey::capi {
namespace {

using Kind = Request::Kind;

bool is_call(const Request& request) {
  return request.kind == Kind::read || request.kind == Kind::write;
}

Outcome loss_by_shutdown() {
  return {Status::lock_lost, "the hold was lost: the client is closed"};
}

covey_event state_event(client::State state, const Outcome& reason) {
  return {.kind = COVEY_EVENT_STATE, .code = raw(state), .text = reason.detail};
}

}  // namespace

RequestTarget::RequestTarget(covey_queue* queue, std::int64_t tag, covey_request** out_request)
    : out(out_request) {
  if (out != nullptr) {
    *out = nullptr;
  }
  if (queue != nullptr) {
    destination = {use(queue), tag};
  }
}

ClientContext::ClientContext() : driver_([this](const Outcome& reason) { on_stopped(reason); }) {}

void ClientContext::open(ClientSettings settings, Logger logger) {
  for (const Endpoint& address : settings.options.servers) {
    addresses_.push_back(to_string(address));
  }
  close_timeout_ = settings.close_timeout;
  driver_.start(std::move(settings.options), std::move(settings.tls), std::move(logger));
}

void ClientContext::fail_to_open(Outcome reason) {
  stop_reason_ = std::move(reason);
}

// Uncorking needs no more than a turn, which writes whatever has been held back.
void ClientContext::cork(bool corked) {
  with_core([&](Core* /*core*/) { corked_ = corked; });
}

void ClientContext::wait(const Request& request, Duration timeout) {
  driver_.wait(request.done, runtime::deadline_after(timeout));
}

std::shared_ptr<Request> ClientContext::shut_down(const RequestTarget& target) {
  return start_even_if_stopped(Kind::end, target, [this](Core* core, Request& request) {
    if (core == nullptr) {
      finish(request, {});
      return;
    }
    add_waiter(request, awaiting_stop_);
    finish_all(awaiting_shutdown_, loss_by_shutdown());
    if (!std::exchange(shutting_down_, true)) {
      end_waits_for_recipes(*core);
      close_after_calls(core->client);
    }
  });
}

void ClientContext::add_shutdown_waiter(Request& request) {
  shutting_down_ ? finish(request, {loss_by_shutdown()}) : add_waiter(request, awaiting_shutdown_);
}

// Nothing may be granted to a client whose session is about to end.
void ClientContext::end_waits_for_recipes(Core& core) {
  for (const auto& [address, request] : decltype(pending_)(pending_)) {
    if (const auto recipe = std::exchange(request->recipe, {})) {
      finish(*request, {client::outcome_of(Status::closed)});
      recipe->discard(&core);
    }
  }
}

// A call such as a job's put can take several steps, and a closing client would refuse the later
// ones. Half of the timeout is kept for ending the session.
void ClientContext::close_after_calls(client::Client& client) {
  const Instant deadline = client::after(client.now(), close_timeout_);
  const auto close = [&client, deadline] {
    client.close(std::max(deadline - client.now(), Duration::zero()));
  };
  if (pending_calls_ == 0) {
    close();
  } else {
    on_calls_finished_ = close;
    client.set_timer(client::after(client.now(), close_timeout_ / 2), close);
  }
}

void ClientContext::close() {
  wait(*shut_down({nullptr, 0, nullptr}), Duration::max());
  driver_.join();
  std::vector<std::future<void>> threads;
  with_core([&](Core* /*core*/) { threads.swap(other_threads_); });
  const auto deadline = std::chrono::steady_clock::now() + close_timeout_;
  for (const std::future<void>& thread : threads) {
    thread.wait_until(deadline);
  }
}

void ClientContext::run_on_new_thread(const std::function<void()>& work) {
  const auto ended = std::make_shared<std::promise<void>>();
  with_core([&](Core* /*core*/) {
    std::erase_if(other_threads_, [](const std::future<void>& thread) {
      return thread.wait_for(Duration::zero()) == std::future_status::ready;
    });
    other_threads_.push_back(ended->get_future());
  });
  try {
    os::start_thread_without_signals([work, ended] {
      guarded(work);
      ended->set_value();
    }).detach();
  } catch (const std::system_error&) {
    work();  // Requests may be waiting for the work, and each of them must complete.
  }
}

void ClientContext::finish(Request& request, client::Reply&& reply) {
  const auto found = pending_.find(&request);
  if (found == pending_.end()) {
    return;
  }
  const std::shared_ptr<Request> owner = std::move(found->second);
  pending_.erase(found);
  pending_calls_ -= is_call(request) ? 1 : 0;

  request.reply = std::move(reply);
  request.cancel = {};
  request.done = true;
  deliver(std::exchange(request.destination, {}), {.kind = COVEY_EVENT_COMPLETION,
                                                   .code = raw(request.reply.status),
                                                   .result = {owner, &request.reply}});
  if (pending_calls_ == 0 && on_calls_finished_) {
    std::exchange(on_calls_finished_, {})();
  }
}

client::Completion ClientContext::completion_for(Request& request) {
  return [owner = pending_.at(&request)](client::Reply&& reply) {
    owner->context->finish(*owner, std::move(reply));
  };
}

void ClientContext::add_waiter(Request& request, Waiters& waiters) {
  // Cancelled requests are removed only when the list would otherwise grow, which keeps this cheap.
  if (waiters.size() == waiters.capacity()) {
    std::erase_if(waiters, [](const auto& member) { return member.expired(); });
  }
  waiters.push_back(pending_.at(&request));
}

void ClientContext::finish_all(Waiters& waiters, const Outcome& outcome) {
  for (const auto& member : std::exchange(waiters, {})) {
    if (const auto request = member.lock()) {
      finish(*request, {outcome});
    }
  }
}

void ClientContext::cancel(Core* core, Request& request) {
  if (request.done || core == nullptr) {
    return;
  }
  if (request.cancel) {
    request.cancel(*core);
  } else {
    finish(request, {{Status::cancelled, std::string(meaning_of(Status::cancelled))}});
  }
}

void ClientContext::deliver(const EventTarget& destination, covey_event event) {
  event.tag = destination.tag;
  if (destination.queue && destination.queue->push(std::move(event))) {
    driver_.after_unlock([queue = destination.queue] { queue->wake_pollers(); });
  }
}

// on_stopped() sends `closed`, so that it is the client's last event however the client stops.
client::SessionListenerId ClientContext::add_state_watcher(client::Client& client,
                                                           const EventTarget& destination) {
  const auto id = client.add_session_listener([this, destination](const client::Session& now) {
    if (now.state != client::State::closed) {
      deliver(destination, state_event(now.state, now.reason));
    }
  });
  state_watchers_[id] = destination;
  return id;
}

void ClientContext::remove_state_watcher(client::Client& client,
                                         client::SessionListenerId watcher) {
  client.remove_session_listener(watcher);
  state_watchers_.erase(watcher);
}

std::shared_ptr<Request> ClientContext::make_request(Kind kind, const RequestTarget& target) {
  auto request = std::make_shared<Request>(shared_from_this(), kind, target.destination);
  if (target.out != nullptr) {
    *target.out = publish<covey_request>(request);
  }
  return request;
}

// A lone call is written at once. A call made while others are in flight is batched, because more
// calls are likely to follow.
runtime::Driver::TurnOptions ClientContext::add_pending(const std::shared_ptr<Request>& request) {
  pending_.emplace(request.get(), request);
  const bool unattended = request->destination.queue != nullptr;
  const bool joins_others = is_call(*request) && pending_calls_++ > 0;
  const bool corked = corked_ && unattended && is_call(*request);
  return {.batched = joins_others || corked, .unattended = unattended, .corked = corked};
}

// The core answers its calls before it closes, so a write is still pending here only after an
// internal error.
void ClientContext::on_stopped(const Outcome& reason) {
  stop_reason_ = reason;
  on_calls_finished_ = {};
  finish_all(awaiting_shutdown_, {Status::lock_lost, text("the hold was lost: {}", reason.detail)});
  finish_all(awaiting_stop_, {});
  const Outcome unknown{Status::outcome_unknown,
                        text("a write may or may not have been applied: {}", reason.detail)};
  for (const auto& [address, request] : decltype(pending_)(pending_)) {
    finish(*request, {request->kind == Kind::write ? unknown : reason});
  }
  for (const auto& [id, destination] : std::exchange(state_watchers_, {})) {
    deliver(destination, state_event(client::State::closed, reason));
  }
}

}  // namespace covey::capi
