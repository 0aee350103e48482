#include "core/cli/ensemble/survey.hpp"

#include <algorithm>
#include <future>
#include <tuple>

#include "core/base/text.hpp"
#include "core/cli/kit/exit.hpp"

namespace covey::cli {
namespace {

using client::Address;
using wire::Role;
using wire::ServerStatus;

// More than a busy leader has in flight.
constexpr std::uint64_t kLagLimit = 10'000;
// Members that were found may know of newer ones, but not without end.
constexpr int kMaxRounds = 4;
constexpr Milliseconds kQuickPatience{1000};
constexpr std::size_t kMaxAddressesPerRound = 256;

// The port may be plain or secure.
Address address_at(const wire::Member& member, std::uint16_t port) {
  const std::string host = member.client ? member.client->host : "";
  const bool is_everywhere = host.empty() || host == "0.0.0.0" || host == "::";
  return {is_everywhere ? member.quorum.host : host, port};
}

const wire::PeerStatus* peer_in(const ServerStatus& status, ServerId id) {
  const auto peer = std::ranges::find(status.peers, id, &wire::PeerStatus::id);
  return peer == status.peers.end() ? nullptr : &*peer;
}

class Surveyor {
 public:
  explicit Surveyor(const Route& route) : route_(route) {
    ask(route.options.servers);
    for (int round = 1; round < kMaxRounds && witness() != nullptr; ++round) {
      std::vector<Address> found;
      for (const wire::Member& member : wire::parse_ensemble(witness()->status->members).members) {
        if (const auto address = address_of(member); address && sighting_of(member.id) == nullptr) {
          found.push_back(*address);
        }
      }
      ask(found);
    }
  }

  [[nodiscard]] Survey result() const {
    Survey survey;
    if (const Sighting* best = witness()) {
      survey.cluster = best->status->cluster;
      survey.feature_level = best->status->feature_level;
      survey.ensemble = wire::parse_ensemble(best->status->members);
      if (best->status->leader != kNoServer) {
        survey.leader = best->status->leader;
      }
      for (const wire::Member& member : survey.ensemble.members) {
        survey.rows.push_back(row_for(member));
      }
      if (survey.ensemble.members.empty()) {
        survey.rows.push_back(row_for(*best));
        survey.rows.back().is_member = survey.rows.back().votes = true;
      }
    }
    for (const Sighting& seen : sightings_) {
      if (std::ranges::none_of(survey.rows, [&](const Row& row) { return shows(row, seen); })) {
        survey.rows.push_back(row_for(seen));
      }
    }
    return survey;
  }

 private:
  // One server may go by several names.
  static bool shows(const Row& row, const Sighting& seen) {
    if (row.status && seen.status) {
      return row.status->id == seen.status->id && row.status->cluster == seen.status->cluster &&
             row.status->owner_socket == seen.status->owner_socket;
    }
    return !row.status && !seen.status && row.is_member && row.address &&
           row.address->port == seen.address.port;
  }

  void ask(const std::vector<Address>& addresses) {
    std::vector<std::future<Sighting>> asked;
    for (const Address& address : addresses) {
      if (sighting_at(address) == nullptr && asked.size() < kMaxAddressesPerRound) {
        asked.push_back(std::async(std::launch::async, [this, address] {
          return ask_status(route_, address, route_.options.call_timeout);
        }));
      }
    }
    for (auto& answer : asked) {
      sightings_.push_back(answer.get());
    }
  }

  // The first server that belongs to a cluster says which one is meant.
  [[nodiscard]] bool is_ours(const Sighting& seen) const {
    const auto is_founded = [](const Sighting& one) {
      return one.status && one.status->cluster != ClusterId{};
    };
    return seen.status &&
           (!is_founded(seen) ||
            std::ranges::find_if(sightings_, is_founded)->status->cluster == seen.status->cluster);
  }

  // The one that is most likely to know the members and the leader.
  [[nodiscard]] const Sighting* witness() const {
    const auto rank = [](const ServerStatus& status) {
      return std::tuple(status.leader != kNoServer, status.epoch, status.role == Role::leader,
                        status.applied);
    };
    const Sighting* best = nullptr;
    for (const Sighting& seen : sightings_) {
      if (is_ours(seen) && (best == nullptr || rank(*seen.status) > rank(*best->status))) {
        best = &seen;
      }
    }
    return best;
  }

  [[nodiscard]] const Sighting* sighting_at(const Address& address) const {
    const auto found = std::ranges::find(sightings_, address, &Sighting::address);
    return found == sightings_.end() ? nullptr : &*found;
  }

  [[nodiscard]] const Sighting* sighting_of(ServerId id) const {
    const auto found = std::ranges::find_if(
        sightings_, [&](const Sighting& seen) { return is_ours(seen) && seen.status->id == id; });
    return found == sightings_.end() ? nullptr : &*found;
  }

  // By what it has told its peers, or else by its line.
  [[nodiscard]] std::optional<Address> address_of(const wire::Member& member) const {
    for (const Sighting& seen : sightings_) {
      if (const auto* peer = is_ours(seen) ? peer_in(*seen.status, member.id) : nullptr) {
        if (const auto port = route_.tls ? peer->secure_client_port : peer->client_port; port > 0) {
          return address_at(member, port);
        }
      }
    }
    return route_.tls ? std::nullopt : client_address(member);
  }

  [[nodiscard]] Row row_for(const wire::Member& member) const {
    Row row{.address = address_of(member), .problem = "its client port is not known"};
    if (const Sighting* seen = sighting_of(member.id)) {
      row = row_for(*seen);
    } else if (const Sighting* there = row.address ? sighting_at(*row.address) : nullptr) {
      row.problem = there->status ? "another server answers there" : there->problem;
    }
    row.id = member.id;
    row.is_member = true;
    row.votes = !member.observer;
    return row;
  }

  [[nodiscard]] Row row_for(const Sighting& seen) const {
    Row row{.address = seen.address, .status = seen.status, .problem = seen.problem};
    if (!seen.status) {
      return row;
    }
    row.id = seen.status->id;
    if (!is_ours(seen)) {
      row.health = Health::other_cluster;
    } else if (seen.status->rebuilding) {
      row.health = Health::rebuilding;
    } else if (seen.status->leader == kNoServer && !seen.status->conflict.empty()) {
      row.health = Health::conflict;
    } else if (seen.status->leader == kNoServer || seen.status->epoch != witness()->status->epoch) {
      row.health = Health::no_leader;
    } else {
      row.lag = lag_of(*seen.status);
      row.health = row.lag > kLagLimit ? Health::lagging : Health::healthy;
    }
    return row;
  }

  // The answers were given at different moments, so comparing their zxids would mislead.
  [[nodiscard]] std::optional<std::uint64_t> lag_of(const ServerStatus& status) const {
    if (status.leader == status.id) {
      return 0;
    }
    const auto* peer = peer_in(*witness()->status, status.id);
    return peer != nullptr && peer->in_sync ? std::optional(peer->lag) : std::nullopt;
  }

  const Route& route_;
  std::vector<Sighting> sightings_;
};

}  // namespace

const Row* Survey::member(ServerId id) const {
  const auto found =
      std::ranges::find_if(rows, [id](const Row& row) { return row.is_member && row.id == id; });
  return found == rows.end() ? nullptr : &*found;
}

bool Survey::has_answers() const {
  return std::ranges::any_of(rows, [](const Row& row) { return row.status.has_value(); });
}

Survey take_survey(const Route& route) {
  return Surveyor(route).result();
}

Survey quick_survey(Route route) {
  route.options.call_timeout = std::min(route.options.call_timeout, kQuickPatience);
  return take_survey(route);
}

Survey answered_survey(const Route& route) {
  Survey survey = quick_survey(route);
  if (!survey.has_answers()) {
    const Row& first = survey.rows.front();
    throw Failure(Exit::unavailable,
                  text("no server answers ({}: {})", to_string(*first.address), first.problem));
  }
  return survey;
}

std::optional<Address> client_address(const wire::Member& member) {
  return member.client ? std::optional(address_at(member, member.client->port)) : std::nullopt;
}

std::string_view name_of(Health health) {
  switch (health) {
    case Health::healthy: return "healthy";
    case Health::lagging: return "lagging";
    case Health::rebuilding: return "rebuilding";
    case Health::conflict: return "conflict";
    case Health::no_leader: return "no leader";
    case Health::other_cluster: return "other cluster";
    default: return "unreachable";
  }
}

}  // namespace covey::cli
