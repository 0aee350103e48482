#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/cli/kit/connection.hpp"
#include "core/wire/orders.hpp"

namespace covey::cli {

// What one address said when it was asked for its status.
struct Sighting {
  client::Address address;
  std::optional<wire::ServerStatus> status;
  std::string problem;  // If there is no status.
  bool is_local = false;
};

// It shows no password.
Sighting ask_status(const Route& route, const client::Address& address, Milliseconds patience);

struct Errand {
  wire::Order order;
  // Otherwise it goes to no other server once one may have carried it out.
  bool may_repeat = false;
  std::function<void()> on_attempt = [] {};
  std::function<void(const wire::BackupPiece&)> on_piece = [](const wire::BackupPiece&) {};
};

// Has one of the route's servers carry out an order that needs rights, as that server's owner if
// possible and otherwise with the route's credentials. Throws a Failure that says why none did.
void run_errand(const Route& route, const Errand& errand);

std::uint32_t patience_ms(const Route& route);

}  // namespace covey::cli
