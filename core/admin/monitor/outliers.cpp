#include "core/admin/monitor/outliers.hpp"

#include <algorithm>
#include <vector>

namespace covey::admin {
namespace {

constexpr std::size_t kMaxOutliersShown = 6;

struct Outlier {
  Bytes path;
  std::size_t value;
};
using Outliers = std::vector<Outlier>;

// The scores are computed again, because a slot may hold a changed or different node by now.
Outliers outliers_in(const TopNodes& top, const tree::Tree& tree) {
  Outliers outliers;
  for (const auto& [old_score, slot] : top.entries()) {
    if (const tree::Node* node = tree.in_slot(slot); node != nullptr && top.score(*node) > 0) {
      outliers.push_back({node->path(), top.score(*node)});
    }
  }
  return outliers;
}

}  // namespace

void add_outliers(JsonObject& object, const ServerInfo& info, const ScanResult& scan,
                  Caller caller) {
  const tree::Tree& tree = info.tree();
  const auto add = [&](std::string_view name, Outliers outliers) {
    std::ranges::sort(outliers, [](const Outlier& one, const Outlier& other) {
      return one.value != other.value ? one.value > other.value : one.path < other.path;
    });
    AclFilteredView view(tree, info.config().options.access, caller);
    JsonArray list;
    for (const auto& [path, value] : outliers) {
      // A watched path may not exist. It then has no ACL, so only a super user is shown it.
      if (list.size() < kMaxOutliersShown &&
          (caller == Caller::super_user || view.find_listable(path) != nullptr)) {
        list.push_back(JsonObject{{"path", path}, {"value", value}});
      }
    }
    object[name] = list;
  };

  Outliers by_watchers;
  for (const auto& [path, watchers] : info.most_watched(TopNodes::kCapacity)) {
    by_watchers.push_back({path, watchers});
  }
  add("watched", by_watchers);
  add("largest", outliers_in(scan.largest, tree));
  add("widest", outliers_in(scan.widest, tree));
  add("sequences", outliers_in(scan.sequences, tree));
}

}  // namespace covey::admin
