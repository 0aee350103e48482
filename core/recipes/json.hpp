#pragma once

#include "core/base/bytes.hpp"
#include "core/client/status.hpp"
#include "core/recipes/view.hpp"

namespace covey::recipes {

// Ok, or invalid_json with the line and column.
client::Outcome validate_json(BytesView json);

// Curator's record of a service instance, with our metadata under "meta".
Bytes write_instance(const Instance& instance);

struct InstanceRecord {
  client::Outcome outcome;
  Instance instance;
  bool enabled = true;
};

InstanceRecord read_instance(BytesView json);

}  // namespace covey::recipes
