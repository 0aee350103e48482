#pragma once

#include "core/admin/http.hpp"
#include "core/admin/monitor/acl_filtered_view.hpp"

namespace covey::admin {

// Answers /api/node?path=PATH&after=NAME with the znode and one page of its children. The page
// starts after the child NAME.
HttpResponse describe_node(const HttpRequest& request, AclFilteredView view);

}  // namespace covey::admin
