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

using Plan = std::variant<wire::Ensemble, wire::Declined>;

// `running` are the servers that are known to be up.
Plan plan(wire::Ensemble ensemble, const wire::AddMember& order, const tree::Policy& policy,
          const std::vector<ServerId>& running);
Plan plan(wire::Ensemble ensemble, const wire::RemoveMember& order, const tree::Policy& policy);
std::optional<wire::Declined> objection(const wire::Ensemble& ensemble,
                                        const wire::MoveLeadership& order);

}  // namespace covey::admin
