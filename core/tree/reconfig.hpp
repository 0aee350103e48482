#pragma once

#include "core/protocol/ensemble.hpp"
#include "core/protocol/records.hpp"
#include "core/tree/tree.hpp"

namespace covey::tree {

// Whether a leader has stored the members in /zookeeper/config. It then sets the version to -1, as
// ZooKeeper does. On a standalone server no leader has, and the node's data means nothing.
constexpr bool lists_ensemble(const Attributes& attributes) {
  return attributes.version == -1;
}

protocol::Ensemble ensemble_in(const Tree& tree);
// The batch must end with a SetEnsemble.
protocol::Ensemble ensemble_set_by(BytesView batch);

// Changes `ensemble` as the request asks. After an error, `ensemble` may be half changed.
protocol::Error apply_reconfig(protocol::Ensemble& ensemble,
                               const protocol::ReconfigRequest& request);

}  // namespace covey::tree
