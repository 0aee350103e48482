#include "core/server/replication/own_address.hpp"

#include <optional>
#include <string>
#include <utility>

#include "core/protocol/host.hpp"
#include "core/tree/reconfig.hpp"

namespace covey::server {
namespace {

// Nothing if the configured addresses are in force already. `host_by_peers` stands in for a
// wildcard.
std::optional<protocol::Ensemble> with_addresses_of(protocol::Ensemble in_force,
                                                    const protocol::Member* configured,
                                                    const std::string& host_by_peers) {
  const protocol::Member* stored = configured != nullptr ? in_force.find(configured->id) : nullptr;
  if (stored == nullptr) {
    return std::nullopt;
  }
  protocol::Member own = *configured;
  own.observer = stored->observer;
  own.client = own.client ? own.client : stored->client;
  if (protocol::is_wildcard(own.quorum.host)) {
    own.quorum.host = host_by_peers.empty() ? stored->quorum.host : host_by_peers;
  }
  if (to_string(own) == to_string(*stored)) {
    return std::nullopt;
  }
  in_force.put(std::move(own));
  return in_force;
}

}  // namespace

OwnAddressPublisher::OwnAddressPublisher(Context& context, const PeerLinks& links,
                                         LeaderForwarder& forwarder)
    : context_(context),
      links_(links),
      forwarder_(forwarder),
      configured_(context.options.ensemble),
      next_request_(context.options.policy.reconfig ? context.now : kNever) {}

void OwnAddressPublisher::advance() {
  if (context_.now < next_request_) {
    return;
  }
  const Options& options = context_.options;
  const auto wanted = with_addresses_of(tree::ensemble_in(context_.state->tree()),
                                        configured_.find(options.id), links_.host_by_peers());
  if (!wanted) {
    next_request_ = kNever;
    return;
  }
  if (!std::exchange(has_asked_, true)) {
    context_.logger().info("asking for this server's line to be {}, as in zoo.cfg",
                           to_string(*wanted->find(options.id)));
  }
  forwarder_.submit(
      protocol::ReconfigRequest{.members = reconfig_list(*wanted), .version = wanted->version});
  next_request_ = context_.now + options.election_timeout;
}

}  // namespace covey::server
