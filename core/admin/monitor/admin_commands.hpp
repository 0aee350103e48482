#pragma once

// The commands of ZooKeeper's AdminServer. Other people's tools parse these answers, so their
// shapes are ZooKeeper's.

#include <string_view>

#include "core/admin/http.hpp"
#include "core/admin/monitor/tree_scanner.hpp"
#include "core/admin/server_info.hpp"

namespace covey::admin {

// With no name, it lists the commands.
HttpResponse answer_admin_command(std::string_view name, std::string_view authorization,
                                  ServerInfo& info, TreeScanner& survey);

}  // namespace covey::admin
