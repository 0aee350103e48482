#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/cli/support/connection.hpp"
#include "core/protocol/admin.hpp"

namespace covey::cli {

// What one address said when it was asked for its status.
struct ProbeResult {
  Endpoint address;
  std::optional<protocol::ServerStatus> status;
  std::string problem;  // If there is no status.
  bool is_local = false;
};

// It shows no password.
ProbeResult probe(const ConnectOptions& route, const Endpoint& address, Milliseconds timeout);

struct AdminCall {
  protocol::AdminRequest request;
  // Otherwise it goes to no other server once one may have carried it out.
  bool is_idempotent = false;
  std::function<void()> on_attempt = [] {};
  std::function<void(const protocol::BackupChunk&)> on_piece = [](const protocol::BackupChunk&) {};
};

// Has one of the route's servers carry out an order that needs rights, as that server's owner if
// possible and otherwise with the route's credentials. Throws a Failure that says why none did.
void run_admin_call(const ConnectOptions& route, const AdminCall& errand);

std::uint32_t timeout_ms(const ConnectOptions& route);

}  // namespace covey::cli
