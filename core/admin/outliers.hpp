#pragma once

#include "core/admin/json.hpp"
#include "core/admin/sight.hpp"
#include "core/admin/subject.hpp"
#include "core/admin/survey.hpp"

namespace covey::admin {

// Adds the lists `watched`, `largest`, `widest` and `sequences` to an object. Each entry has a path
// and a value.
void add_outliers(Json& object, const ServerInfo& info, const ScanResult& findings, Caller caller);

}  // namespace covey::admin
