#pragma once

#include "core/client/client.hpp"

namespace covey::recipes {

// Ties a write of several steps to the session in which it began. A step that ran in a later
// session could undo what other clients wrote after they saw the first session end.
class SessionPin {
 public:
  // If `began_in` is zero, pin() chooses the session.
  explicit SessionPin(SessionId began_in = {}) : id_(began_in) {}

  // Call this at every step, and pass the result as CallOptions::session. The first session that it
  // finds is the one that it returns from then on. It returns zero until the client has a session.
  SessionId pin(const client::Client& client) {
    if (id_ == SessionId{}) {
      id_ = client.session().id;
    }
    return id_;
  }

 private:
  SessionId id_;
};

}  // namespace covey::recipes
