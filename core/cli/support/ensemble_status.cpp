#include "core/cli/support/ensemble_status.hpp"

#include <algorithm>
#include <future>
#include <tuple>

#include "core/base/text.hpp"
#include "core/cli/support/exit.hpp"

namespace covey::cli {
namespace {

using protocol::Mode;
using protocol::ServerStatus;

// More than a busy leader has in flight.
constexpr std::uint64_t kLagLimit = 10'000;
// Members that were found may know of newer ones, but not without end.
constexpr int kMaxRounds = 4;
constexpr Milliseconds kQuickPatience{1000};
constexpr std::size_t kMaxAddressesPerRound = 256;

// The port may be plain or secure.
Endpoint address_at(const protocol::Member& member, std::uint16_t port) {
  const std::string host = member.client ? member.client->host : "";
  const bool is_everywhere = host.empty() || host == "0.0.0.0" || host == "::";
  return {is_everywhere ? member.quorum.host : host, port};
}

const protocol::PeerStatus* peer_in(const ServerStatus& status, ServerId id) {
  const auto peer = std::ranges::find(status.peers, id, &protocol::PeerStatus::id);
  return peer == status.peers.end() ? nullptr : &*peer;
}

class Surveyor {
 public:
  explicit Surveyor(const ConnectOptions& route) : route_(route) {
    ask(route.options.servers);
    for (int round = 1; round < kMaxRounds && witness() != nullptr; ++round) {
      std::vector<Endpoint> found;
      for (const protocol::Member& member :
           protocol::parse_ensemble(witness()->status->members).members) {
        if (const auto address = address_of(member); address && sighting_of(member.id) == nullptr) {
          found.push_back(*address);
        }
      }
      ask(found);
    }
  }

  [[nodiscard]] EnsembleStatus result() const {
    EnsembleStatus survey;
    if (const ProbeResult* best = witness()) {
      survey.cluster = best->status->cluster;
      survey.feature_level = best->status->feature_level;
      survey.ensemble = protocol::parse_ensemble(best->status->members);
      if (best->status->leader != kNoServer) {
        survey.leader = best->status->leader;
      }
      for (const protocol::Member& member : survey.ensemble.members) {
        survey.rows.push_back(row_for(member));
      }
      if (survey.ensemble.members.empty()) {
        survey.rows.push_back(row_for(*best));
        survey.rows.back().is_member = survey.rows.back().votes = true;
      }
    }
    for (const ProbeResult& seen : sightings_) {
      if (std::ranges::none_of(survey.rows,
                               [&](const ServerRow& row) { return shows(row, seen); })) {
        survey.rows.push_back(row_for(seen));
      }
    }
    return survey;
  }

 private:
  // One server may go by several names.
  static bool shows(const ServerRow& row, const ProbeResult& seen) {
    if (row.status && seen.status) {
      return row.status->id == seen.status->id && row.status->cluster == seen.status->cluster &&
             row.status->local_socket == seen.status->local_socket;
    }
    return !row.status && !seen.status && row.is_member && row.address &&
           row.address->port == seen.address.port;
  }

  void ask(const std::vector<Endpoint>& addresses) {
    std::vector<std::future<ProbeResult>> asked;
    for (const Endpoint& address : addresses) {
      if (sighting_at(address) == nullptr && asked.size() < kMaxAddressesPerRound) {
        asked.push_back(std::async(std::launch::async, [this, address] {
          return probe(route_, address, route_.options.call_timeout);
        }));
      }
    }
    for (auto& answer : asked) {
      sightings_.push_back(answer.get());
    }
  }

  // The first server that belongs to a cluster says which one is meant.
  [[nodiscard]] bool is_ours(const ProbeResult& seen) const {
    const auto is_founded = [](const ProbeResult& one) {
      return one.status && one.status->cluster != ClusterId{};
    };
    return seen.status &&
           (!is_founded(seen) ||
            std::ranges::find_if(sightings_, is_founded)->status->cluster == seen.status->cluster);
  }

  // The one that is most likely to know the members and the leader.
  [[nodiscard]] const ProbeResult* witness() const {
    const auto rank = [](const ServerStatus& status) {
      return std::tuple(status.leader != kNoServer, status.epoch, status.mode == Mode::leader,
                        status.applied);
    };
    const ProbeResult* best = nullptr;
    for (const ProbeResult& seen : sightings_) {
      if (is_ours(seen) && (best == nullptr || rank(*seen.status) > rank(*best->status))) {
        best = &seen;
      }
    }
    return best;
  }

  [[nodiscard]] const ProbeResult* sighting_at(const Endpoint& address) const {
    const auto found = std::ranges::find(sightings_, address, &ProbeResult::address);
    return found == sightings_.end() ? nullptr : &*found;
  }

  [[nodiscard]] const ProbeResult* sighting_of(ServerId id) const {
    const auto found = std::ranges::find_if(sightings_, [&](const ProbeResult& seen) {
      return is_ours(seen) && seen.status->id == id;
    });
    return found == sightings_.end() ? nullptr : &*found;
  }

  // By what it has told its peers, or else by its line.
  [[nodiscard]] std::optional<Endpoint> address_of(const protocol::Member& member) const {
    for (const ProbeResult& seen : sightings_) {
      if (const auto* peer = is_ours(seen) ? peer_in(*seen.status, member.id) : nullptr) {
        if (const auto port = route_.tls ? peer->secure_client_port : peer->client_port; port > 0) {
          return address_at(member, port);
        }
      }
    }
    return route_.tls ? std::nullopt : client_address(member);
  }

  [[nodiscard]] ServerRow row_for(const protocol::Member& member) const {
    ServerRow row{.address = address_of(member), .problem = "its client port is not known"};
    if (const ProbeResult* seen = sighting_of(member.id)) {
      row = row_for(*seen);
    } else if (const ProbeResult* there = row.address ? sighting_at(*row.address) : nullptr) {
      row.problem = there->status ? "another server answers there" : there->problem;
    }
    row.id = member.id;
    row.is_member = true;
    row.votes = !member.observer;
    return row;
  }

  [[nodiscard]] ServerRow row_for(const ProbeResult& seen) const {
    ServerRow row{.address = seen.address, .status = seen.status, .problem = seen.problem};
    if (!seen.status) {
      return row;
    }
    row.id = seen.status->id;
    if (!is_ours(seen)) {
      row.health = Health::other_cluster;
    } else if (seen.status->rebuilding) {
      row.health = Health::rebuilding;
    } else if (seen.status->leader == kNoServer && !seen.status->history_conflict.empty()) {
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

  const ConnectOptions& route_;
  std::vector<ProbeResult> sightings_;
};

}  // namespace

const ServerRow* EnsembleStatus::member(ServerId id) const {
  const auto found = std::ranges::find_if(
      rows, [id](const ServerRow& row) { return row.is_member && row.id == id; });
  return found == rows.end() ? nullptr : &*found;
}

bool EnsembleStatus::has_answers() const {
  return std::ranges::any_of(rows, [](const ServerRow& row) { return row.status.has_value(); });
}

EnsembleStatus probe_ensemble(const ConnectOptions& route) {
  return Surveyor(route).result();
}

EnsembleStatus probe_ensemble_quickly(ConnectOptions route) {
  route.options.call_timeout = std::min(route.options.call_timeout, kQuickPatience);
  return probe_ensemble(route);
}

EnsembleStatus probe_ensemble_or_throw(const ConnectOptions& route) {
  EnsembleStatus survey = probe_ensemble_quickly(route);
  if (!survey.has_answers()) {
    const ServerRow& first = survey.rows.front();
    throw Failure(ExitCode::unavailable,
                  text("no server answers ({}: {})", to_string(*first.address), first.problem));
  }
  return survey;
}

std::optional<Endpoint> client_address(const protocol::Member& member) {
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
