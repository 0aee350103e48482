#pragma once

#include <optional>

#include "core/base/bytes.hpp"
#include "core/client/status.hpp"
#include "core/recipes/view.hpp"

namespace covey::recipes {

// Returns ok, or invalid_json with the line and column of the error.
client::Outcome validate_json(BytesView json);
// Returns nothing unless the text is a JSON number.
std::optional<double> json_number(BytesView json);

// Returns Curator's record of a service instance, with Covey's metadata under the key "meta".
Bytes write_instance(const Instance& instance);

struct InstanceRecord {
  client::Outcome outcome;
  Instance instance;
};

// Reads a record from Covey, Curator or Spring Cloud. An unhealthy instance is read as disabled.
InstanceRecord read_instance(BytesView json);

}  // namespace covey::recipes
