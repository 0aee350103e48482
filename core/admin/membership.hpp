#pragma once

// What an operator's order would make of the members, or why it is declined. The leader checks
// again, but cannot say why it refuses.

#include <optional>
#include <variant>
#include <vector>

#include "core/tree/policy.hpp"
#include "core/wire/ensemble.hpp"
#include "core/wire/orders.hpp"

namespace covey::admin {

using ReconfigPlan = std::variant<wire::Ensemble, wire::AdminError>;

// `running` are the servers that are known to be up.
ReconfigPlan plan_reconfig(wire::Ensemble ensemble, const wire::AddMember& order,
                           const tree::Policy& policy, const std::vector<ServerId>& running);
ReconfigPlan plan_reconfig(wire::Ensemble ensemble, const wire::RemoveMember& order,
                           const tree::Policy& policy);
std::optional<wire::AdminError> check_transfer(const wire::Ensemble& ensemble,
                                               const wire::TransferLeadership& order);

}  // namespace covey::admin
