#pragma once

#include <string>
#include <vector>

#include "core/cli/support/ensemble_status.hpp"

namespace covey::cli {

// Sentences about what the table of members cannot show, each with what to do about it.
std::vector<std::string> diagnose(const EnsembleStatus& survey);

}  // namespace covey::cli
