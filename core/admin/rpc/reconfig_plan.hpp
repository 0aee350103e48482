#pragma once

// Works out the configuration that an admin request asks for, or why the request must fail. The
// leader checks the change again, but its refusal carries no reason.

#include <optional>
#include <variant>
#include <vector>

#include "core/protocol/admin.hpp"
#include "core/protocol/ensemble.hpp"
#include "core/tree/policy.hpp"

namespace covey::admin {

using ReconfigPlan = std::variant<protocol::Ensemble, protocol::AdminError>;

// `running` lists the servers that are known to be up.
ReconfigPlan plan_reconfig(protocol::Ensemble ensemble, const protocol::AddMember& request,
                           const tree::Policy& policy, const std::vector<ServerId>& running);
ReconfigPlan plan_reconfig(protocol::Ensemble ensemble, const protocol::RemoveMember& request,
                           const tree::Policy& policy);
std::optional<protocol::AdminError> check_transfer(const protocol::Ensemble& ensemble,
                                                   const protocol::TransferLeadership& request);

}  // namespace covey::admin
