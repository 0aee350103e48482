#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/cli/ensemble/orders.hpp"
#include "core/wire/ensemble.hpp"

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

struct Row {
  std::optional<ServerId> id;  // Nothing for an address that was given, and is silent.
  bool is_member = false;
  bool votes = false;
  std::optional<client::Address> address;
  std::optional<wire::ServerStatus> status;
  std::optional<std::uint64_t> lag;  // In transactions, as the leader counts it.
  Health health = Health::unreachable;
  std::string problem;  // Why it is unreachable.
};

// An ensemble as its members tell it.
struct Survey {
  ClusterId cluster{};
  wire::Ensemble ensemble;
  std::uint32_t feature_level = 0;
  std::optional<ServerId> leader;
  std::vector<Row> rows;  // The members by id, and then whatever else was found.

  [[nodiscard]] const Row* member(ServerId id) const;
  [[nodiscard]] bool has_answers() const;
};

// Asks the route's servers, and then the members that they name, each group all at once.
Survey take_survey(const Route& route);
// The same, but a frozen member does not hold it up for long.
Survey quick_survey(Route route);
// A quick one, which throws a Failure if no server answers.
Survey answered_survey(const Route& route);

// Where the member's line says that clients go, if it does.
std::optional<client::Address> client_address(const wire::Member& member);

std::string_view name_of(Health health);

}  // namespace covey::cli
