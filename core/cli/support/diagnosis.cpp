#include "core/cli/support/diagnosis.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/protocol/host.hpp"

namespace covey::cli {
namespace {

// The first way in which a server's lines differ from the members in force, or nothing.
std::string difference(const protocol::Ensemble& configured, const protocol::Ensemble& in_force) {
  for (const protocol::Member& member : in_force.members) {
    const protocol::Member* line = configured.find(member.id);
    if (line == nullptr) {
      return text("it lacks {}", to_string(member));
    }
    const bool same_host =
        line->quorum.host == member.quorum.host || protocol::is_wildcard(line->quorum.host);
    if (!same_host || line->quorum.port != member.quorum.port ||
        line->observer != member.observer) {
      return text("it has {}, but {} is in force", to_string(*line), to_string(member));
    }
  }
  for (const protocol::Member& line : configured.members) {
    if (in_force.find(line.id) == nullptr) {
      return text("it has {}, which is not a member", to_string(line));
    }
  }
  return {};
}

// A server's words are shown as they are, unless they hold a control character.
std::string as_text(const std::string& words) {
  const auto is_control = [](char c) { return c < ' ' || c == '\x7f'; };
  return std::ranges::any_of(words, is_control) ? printable(words) : words;
}

void add_findings(const EnsembleStatus& survey, const protocol::ServerStatus& status,
                  std::vector<std::string>& findings) {
  const auto id = raw(status.id);
  if (!status.rebuild_reason.empty()) {
    findings.push_back(text("Server {} has no vote until the leader has filled it, because {}.", id,
                            as_text(status.rebuild_reason)));
  }
  if (!status.history_conflict.empty()) {
    findings.push_back(text("Server {} says: {}.", id, as_text(status.history_conflict)));
  }
  if (status.configured_members.empty() || status.cluster != survey.cluster) {
    return;
  }
  if (const std::string how =
          difference(protocol::parse_ensemble(status.configured_members), survey.ensemble);
      !how.empty()) {
    findings.push_back(
        text("Server {} was started with a zoo.cfg that is out of step: {}.", id, how));
  }
}

}  // namespace

std::vector<std::string> diagnose(const EnsembleStatus& survey) {
  std::vector<std::string> findings;
  std::string obstacle;
  bool locks_wait = false;
  bool can_raise_level = true;
  for (const ServerRow& row : survey.rows) {
    if (row.status) {
      add_findings(survey, *row.status, findings);
      obstacle = obstacle.empty() ? as_text(row.status->no_leader_reason) : obstacle;
      locks_wait = locks_wait || (row.status->awaits_lost_sessions && row.id == survey.leader);
    }
    can_raise_level =
        can_raise_level && row.status && row.status->newest_feature_level > survey.feature_level;
  }
  if (!survey.leader && !obstacle.empty()) {
    findings.push_back(
        text("No leader: {}. Start the missing servers, with their disks. Only if "
             "those are lost for good, see `covey recover --help`.",
             obstacle));
  }
  if (locks_wait) {
    findings.emplace_back(
        "Locks and other ephemeral nodes wait, for up to maxSessionTimeout, until the sessions "
        "from before the restore or recovery have expired.");
  }
  if (survey.leader && can_raise_level) {
    findings.emplace_back(
        "Every member knows a newer feature level. Once you will not go back to the release "
        "before, run `covey features raise`.");
  }
  return findings;
}

}  // namespace covey::cli
