#pragma once

#include "core/admin/http.hpp"
#include "core/admin/monitor/acl_filtered_view.hpp"

namespace covey::admin {

// The node at the parameter `path`, with one page of its children: those after the one named by
// the parameter `after`.
HttpResponse describe_node(const HttpRequest& request, AclFilteredView view);

}  // namespace covey::admin
