#include "core/admin/rpc/reconfig_plan.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace covey::admin {
namespace {

using protocol::AdminError;
using Reason = AdminError::Reason;

AdminError is_standalone() {
  return {Reason::failed_precondition,
          "this is a standalone server, which has no members. To make an ensemble of it, add the "
          "server.N lines and myid, and start it beside the new, empty members"};
}

AdminError is_unknown(const protocol::Ensemble& ensemble, ServerId id) {
  std::string known;
  for (const protocol::Member& member : ensemble.members) {
    known += text("{}{}", known.empty() ? "" : ", ", raw(member.id));
  }
  return {Reason::no_such_member,
          text("there is no server {}. The members are {}", raw(id), known)};
}

std::optional<AdminError> objection_to_change(const protocol::Ensemble& ensemble,
                                              const tree::Policy& policy) {
  if (ensemble.members.empty()) {
    return is_standalone();
  }
  if (!policy.reconfig) {
    return AdminError{
        Reason::failed_precondition,
        "the members are fixed. Set reconfigEnabled=true on every server, and restart "
        "them one at a time"};
  }
  return std::nullopt;
}

ReconfigPlan with_a_voter(protocol::Ensemble ensemble) {
  if (ensemble.voters().empty()) {
    return AdminError{Reason::failed_precondition, "that would leave no voter. Add another first"};
  }
  return ensemble;
}

}  // namespace

ReconfigPlan plan_reconfig(protocol::Ensemble ensemble, const protocol::AddMember& order,
                           const tree::Policy& policy, const std::vector<ServerId>& running) {
  if (auto declined = objection_to_change(ensemble, policy)) {
    return *declined;
  }
  const auto joiner = protocol::parse_member(order.line);
  if (!joiner) {
    return AdminError{Reason::unimplemented, "that is not a server line"};
  }
  for (const protocol::Member& other : ensemble.members) {
    // Otherwise a mistyped id would cut a working member off.
    if (other.id == joiner->id && other.quorum != joiner->quorum && !order.force &&
        std::ranges::count(running, other.id) > 0) {
      return AdminError{Reason::failed_precondition,
                        text("server {} is already a member, at {}, and is running. Choose another "
                             "id. To change its address, stop it first, or use --force",
                             raw(other.id), to_string(other.quorum))};
    }
    if (other.id != joiner->id && other.quorum == joiner->quorum) {
      return AdminError{Reason::failed_precondition,
                        text("server {} already has {}. Give each server its own", raw(other.id),
                             to_string(other.quorum))};
    }
  }
  ensemble.put(*joiner);
  return with_a_voter(std::move(ensemble));
}

ReconfigPlan plan_reconfig(protocol::Ensemble ensemble, const protocol::RemoveMember& order,
                           const tree::Policy& policy) {
  if (auto declined = objection_to_change(ensemble, policy)) {
    return *declined;
  }
  if (ensemble.find(order.id) == nullptr) {
    return is_unknown(ensemble, order.id);
  }
  std::erase_if(ensemble.members, [&](const protocol::Member& one) { return one.id == order.id; });
  return with_a_voter(std::move(ensemble));
}

std::optional<AdminError> check_transfer(const protocol::Ensemble& ensemble,
                                         const protocol::TransferLeadership& order) {
  if (ensemble.members.empty()) {
    return is_standalone();
  }
  const protocol::Member* heir = ensemble.find(order.to);
  if (heir == nullptr) {
    return is_unknown(ensemble, order.to);
  }
  if (heir->observer) {
    return AdminError{
        Reason::failed_precondition,
        text("server {} is an observer, and only a voter can lead. To make it one, add "
             "its line again without :observer",
             raw(order.to))};
  }
  return std::nullopt;
}

}  // namespace covey::admin
