#pragma once

#include <variant>

#include "core/protocol/ensemble.hpp"
#include "core/protocol/records.hpp"
#include "core/tree/tree.hpp"

namespace covey::tree {

// Whether a leader has written /zookeeper/config, which it marks as ZooKeeper does.
// On a standalone server none has, and the node means nothing.
constexpr bool lists_ensemble(const Attributes& attributes) {
  return attributes.version == -1;
}

protocol::Ensemble ensemble_in(const Tree& tree);
// The batch must end with a SetEnsemble.
protocol::Ensemble ensemble_set_by(BytesView batch);

// The members that a request asks for, or why it is refused.
std::variant<protocol::Ensemble, protocol::Error> apply_reconfig(
    protocol::Ensemble ensemble, const protocol::ReconfigRequest& request);

}  // namespace covey::tree
