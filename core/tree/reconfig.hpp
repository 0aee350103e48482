#pragma once

#include <variant>

#include "core/tree/tree.hpp"
#include "core/wire/ensemble.hpp"
#include "core/wire/records.hpp"

namespace covey::tree {

// Whether a leader has written /zookeeper/config, which it marks as ZooKeeper does.
// On a standalone server none has, and the node means nothing.
constexpr bool lists_ensemble(const Attributes& attributes) {
  return attributes.version == -1;
}

wire::Ensemble ensemble_in(const Tree& tree);
// The batch must end with a SetEnsemble.
wire::Ensemble ensemble_set_by(BytesView batch);

// The members that a request asks for, or why it is refused.
std::variant<wire::Ensemble, wire::Error> apply_reconfig(wire::Ensemble ensemble,
                                                         const wire::ReconfigRequest& request);

}  // namespace covey::tree
