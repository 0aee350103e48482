#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/cli/support/admin_call.hpp"
#include "core/protocol/ensemble.hpp"

namespace covey::cli {

enum class Health : std::uint8_t {
  healthy,
  lagging,
  rebuilding,
  conflict,
  no_leader,
  unreachable,
  other_cluster,
};

struct ServerRow {
  std::optional<ServerId> id;  // Nothing for an address that was given, and is silent.
  bool is_member = false;
  bool votes = false;
  std::optional<Endpoint> address;
  std::optional<protocol::ServerStatus> status;
  std::optional<std::uint64_t> lag;  // In transactions, as the leader counts it.
  Health health = Health::unreachable;
  std::string problem;  // Why it is unreachable.
};

// An ensemble as its members tell it.
struct EnsembleStatus {
  ClusterId cluster{};
  protocol::Ensemble ensemble;
  std::uint32_t feature_level = 0;
  std::optional<ServerId> leader;
  std::vector<ServerRow> rows;  // The members by id, and then whatever else was found.

  [[nodiscard]] const ServerRow* member(ServerId id) const;
  [[nodiscard]] bool has_answers() const;
};

// Asks the route's servers, and then the members that they name, each group all at once.
EnsembleStatus probe_ensemble(const ConnectOptions& route);
// The same, but a frozen member does not hold it up for long.
EnsembleStatus probe_ensemble_quickly(ConnectOptions route);
// A quick one, which throws a Failure if no server answers.
EnsembleStatus probe_ensemble_or_throw(const ConnectOptions& route);

// Where the member's line says that clients go, if it does.
std::optional<Endpoint> client_address(const protocol::Member& member);

std::string_view name_of(Health health);

}  // namespace covey::cli
