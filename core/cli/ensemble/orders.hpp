#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/cli/kit/connection.hpp"
#include "core/wire/orders.hpp"

namespace covey::cli {

// What one address said when it was asked for its status.
struct ProbeResult {
  client::Endpoint address;
  std::optional<wire::ServerStatus> status;
  std::string problem;  // If there is no status.
  bool is_local = false;
};

// It shows no password.
ProbeResult probe(const ConnectOptions& route, const client::Endpoint& address,
                  Milliseconds timeout);

struct AdminCall {
  wire::AdminRequest request;
  // Otherwise it goes to no other server once one may have carried it out.
  bool is_idempotent = false;
  std::function<void()> on_attempt = [] {};
  std::function<void(const wire::BackupChunk&)> on_piece = [](const wire::BackupChunk&) {};
};

// Has one of the route's servers carry out an order that needs rights, as that server's owner if
// possible and otherwise with the route's credentials. Throws a Failure that says why none did.
void run_admin_call(const ConnectOptions& route, const AdminCall& errand);

std::uint32_t timeout_ms(const ConnectOptions& route);

}  // namespace covey::cli
