#pragma once

#include <cstdint>
#include <functional>
#include <variant>
#include <vector>

#include "core/protocol/records.hpp"
#include "core/server/context.hpp"
#include "core/tree/request.hpp"

namespace covey::server {

// These sessions' clients have been heard from.
struct SessionRenewal {
  std::vector<SessionId> sessions;
};

struct ExpiryRequest {
  SessionId session;
};

struct TransferLeadershipRequest {
  ServerId transferee;
};

// A leader of peer protocol 1 does not know this one.
struct FeatureLevelRequest {};

// A zab::Forward holds any number of these, one after another.
using ForwardedRequest =
    std::variant<tree::WriteRequest, tree::SessionRequest, SessionRenewal, ExpiryRequest,
                 TransferLeadershipRequest, protocol::ReconfigRequest, FeatureLevelRequest>;

// Collects what this server wants of the leader, whether that is another server or itself.
class LeaderForwarder {
 public:
  using Forward = std::function<void(BytesView requests)>;
  using RequestReadIndex = std::function<void(std::uint64_t number)>;

  LeaderForwarder(Context& context, Forward forward, RequestReadIndex confirm);

  void submit(const ForwardedRequest& request);
  // Reported soon, and before any confirmation that is asked for later.
  void renew(SessionId session);
  // Changes whenever the renewals so far have been sent.
  [[nodiscard]] std::uint64_t renewal_round() const { return renewal_round_; }
  // Returns a number that is confirmed once a quorum has confirmed the leader, and this server has
  // applied all that the leader had proposed when the question reached it.
  std::uint64_t request_read_index();
  [[nodiscard]] std::uint64_t confirmed_read_index() const { return confirmed_; }
  void set_confirmed_read_index(std::uint64_t number) { confirmed_ = number; }

  [[nodiscard]] bool has_urgent() const { return !requests_.empty() || read_index_pending_; }
  [[nodiscard]] Instant next_deadline() const { return renewal_due_; }
  void expedite_renewals() { renewal_due_ = renewal_.sessions.empty() ? kNever : context_.now; }
  void flush();
  // A new stint has begun: drops what was meant for the last, and repeats any open question.
  void restart();

 private:
  Context& context_;
  Forward forward_;
  RequestReadIndex request_read_index_;
  std::vector<Bytes> full_messages_;
  Bytes requests_;
  SessionRenewal renewal_;
  Instant renewal_due_ = kNever;
  std::uint64_t renewal_round_ = 1;
  std::uint64_t requested_ = 0;
  std::uint64_t confirmed_ = 0;
  bool read_index_pending_ = false;
};

}  // namespace covey::server
