// A server without a quorum is visited under a throwaway session. The client's own is not shown
// there, and is resumed, if it still lives, once a server with a quorum has been found.

#include "core/base/text.hpp"
#include "core/client/parts.hpp"

namespace covey::client {

void Client::Parts::take_read_only_greeting(const protocol::ConnectResponse& response) {
  if (response.timeout_ms <= 0) {
    lose_link("it refused a read-only session");
    return;
  }
  dialer_.select(dialer_.server());
  if (response.read_only == true) {
    open_read_only(response);
  } else if (session_.id == SessionId{}) {
    open(response);
  } else {
    // It has just found a quorum. Ask again for our session, and let the new one expire.
    forget_link();
  }
}

void Client::Parts::open_read_only(const protocol::ConnectResponse& response) {
  begin_serving(response);
  const Outcome reason{Status::read_only, text("{} has no quorum, and serves only reads",
                                               to_string(options_.servers[dialer_.server()]))};
  fail_all(calls_.withdraw_if(&Call::needs_session), reason);
  restore_connection_state(/*new_session=*/false);
  scout_.start(dialer_.server(), now_);

  environment_.logger.warning("Reads may be stale, and writes will fail: {}", reason.detail);
  change_state(State::read_only, reason);
  watches_.ask_to_read_again();
}

void Client::Parts::hear_scout(BytesView bytes) {
  if (scout_.receive(bytes, now_)) {
    const std::size_t server = scout_.server();
    forget_link();
    dialer_.select(server);
    leave_read_only({Status::unavailable, text("moving to {}, which has a quorum",
                                               to_string(options_.servers[server]))});
  }
}

void Client::Parts::leave_read_only(const Outcome& reason) {
  change_state(session_.id == SessionId{} ? State::connecting : State::lost, reason);
}

}  // namespace covey::client
