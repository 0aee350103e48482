#pragma once

#include <functional>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/recipes/history_reader.hpp"

namespace covey::recipes {

inline constexpr std::size_t kAnyDepth = std::numeric_limits<std::size_t>::max();

// Reads these nodes, and their descendants down to `depth` levels below them. The reads are not
// atomic. `take` also gets each failure that concerns only one node.
using TakeNode = std::function<void(const std::string& path, Reply&& node)>;
Task<Outcome> read_nodes(Job& job, std::vector<std::string> paths, std::size_t depth,
                         TakeNode take);

// The nodes of a job's branch at one zxid.
class Branch {
 public:
  // The branch ends `depth` levels below its root.
  Branch(Job& job, HistoryReader& reader, std::size_t depth = kAnyDepth)
      : job_(job), reader_(reader), depth_(depth) {}

  // Each of these leaves the reader at the zxid of the result.

  // Reads the live nodes, and then applies the changes that were made meanwhile.
  Task<Outcome> read_current();
  // Reads a snapshot, and applies the changes up to the zxid. This is slower than read_current(),
  // but also gives each node's mode and ACL.
  Task<Outcome> read_as_of(Zxid zxid);
  // Reads the server's oldest snapshot.
  Task<Outcome> read_oldest();

  [[nodiscard]] bool reaches(std::string_view path) const;
  // Returns each node as a creation, sorted by path.
  Batch take_state();

 private:
  struct Node {
    Change change;
    Zxid children_as_of{};  // The Stat already counts the changes of children up to this zxid.
  };

  Task<Outcome> read_snapshot(Zxid through);
  Task<Outcome> catch_up();
  void take_live(const std::string& path, Reply&& node);
  void apply(Zxid zxid, Change change);
  void count_in_parent(Zxid zxid, const Change& change);
  [[nodiscard]] std::size_t depth_of(std::string_view path) const;

  Job& job_;
  HistoryReader& reader_;
  std::size_t depth_;
  std::map<std::string, Node, std::less<>> nodes_;
  std::set<std::string> revealed_;  // A change of ACL has made these readable.
};

}  // namespace covey::recipes
