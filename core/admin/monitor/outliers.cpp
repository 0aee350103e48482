#include "core/admin/monitor/outliers.hpp"

#include <algorithm>
#include <vector>

namespace covey::admin {
namespace {

constexpr std::size_t kMostShown = 6;

struct Outlier {
  Bytes path;
  std::size_t value;
};
using Outliers = std::vector<Outlier>;

// The scores are read again, because a slot may have changed, or changed hands, since the survey.
Outliers outliers_in(const TopNodes& ranking, const tree::Tree& tree) {
  Outliers outliers;
  for (const auto& [old_score, slot] : ranking.entries()) {
    if (const tree::Node* node = tree.in_slot(slot); node != nullptr && ranking.score(*node) > 0) {
      outliers.push_back({node->path(), ranking.score(*node)});
    }
  }
  return outliers;
}

}  // namespace

void add_outliers(Json& object, const ServerInfo& info, const ScanResult& findings, Caller caller) {
  const tree::Tree& tree = info.tree();
  const auto add = [&](std::string_view name, Outliers outliers) {
    std::ranges::sort(outliers, [](const Outlier& one, const Outlier& other) {
      return one.value != other.value ? one.value > other.value : one.path < other.path;
    });
    AclFilteredView view(tree, info.config().options.access, caller);
    Json list = Json::array();
    std::size_t shown = 0;
    for (const auto& [path, value] : outliers) {
      // A watched path need not exist, and then it has no ACL that could allow it.
      if (shown < kMostShown &&
          (caller == Caller::super_user || view.find_listable(path) != nullptr)) {
        list.push(Json::object({{"path", path}, {"value", value}}));
        ++shown;
      }
    }
    object.add(name, list);
  };

  const std::vector<server::WatchedPath> watched = info.most_watched(TopNodes::kCapacity);
  Outliers by_watchers;
  for (const auto& [path, watchers] : watched) {
    by_watchers.push_back({path, watchers});
  }
  add("watched", by_watchers);
  add("largest", outliers_in(findings.largest, tree));
  add("widest", outliers_in(findings.widest, tree));
  add("sequences", outliers_in(findings.sequences, tree));
}

}  // namespace covey::admin
