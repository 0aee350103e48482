#pragma once

// What an operator's order would make of the members, or why it is declined. The leader checks
// again, but cannot say why it refuses.

#include <optional>
#include <variant>
#include <vector>

#include "core/protocol/admin.hpp"
#include "core/protocol/ensemble.hpp"
#include "core/tree/policy.hpp"

namespace covey::admin {

using ReconfigPlan = std::variant<protocol::Ensemble, protocol::AdminError>;

// `running` are the servers that are known to be up.
ReconfigPlan plan_reconfig(protocol::Ensemble ensemble, const protocol::AddMember& order,
                           const tree::Policy& policy, const std::vector<ServerId>& running);
ReconfigPlan plan_reconfig(protocol::Ensemble ensemble, const protocol::RemoveMember& order,
                           const tree::Policy& policy);
std::optional<protocol::AdminError> check_transfer(const protocol::Ensemble& ensemble,
                                                   const protocol::TransferLeadership& order);

}  // namespace covey::admin
