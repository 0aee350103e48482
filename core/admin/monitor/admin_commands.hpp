#pragma once

// The commands of ZooKeeper's AdminServer. Other people's tools parse the responses, so
// they have ZooKeeper's format.

#include <string_view>

#include "core/admin/http.hpp"
#include "core/admin/monitor/tree_scanner.hpp"
#include "core/admin/server_info.hpp"

namespace covey::admin {

// An empty `name` lists the commands.
HttpResponse answer_admin_command(std::string_view name, std::string_view authorization,
                                  ServerInfo& info, TreeScanner& scanner);

}  // namespace covey::admin
