// Clients follow the feed of the whole tree, and each builds a copy from it. Every change must fit
// the copy, so none is missed or repeated. The copies must equal the servers' trees at each zxid
// that is sampled, and so must the tree that is read back from the history.

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "core/base/hash.hpp"
#include "core/protocol/path.hpp"
#include "core/tree/state.hpp"
#include "tests/sim/workloads/workload.hpp"

namespace covey::sim {
namespace {

using client::Batch;
using client::Change;
using protocol::ChangeType;

// An ACL hides this node at times, so the copies leave it out.
bool is_copied(BytesView path) {
  return path != kGuardedNode && !protocol::is_system_path(path);
}

// The root's Stat also counts the nodes that are left out, so it is not compared.
std::uint64_t hash_of_node(BytesView path, DataView data, const protocol::Stat& stat) {
  if (path == "/") {
    return 0;
  }
  return hash_bytes(data.value_or(""), hash_bytes(encode(path, data.has_value(), stat)));
}

std::uint64_t hash_of_state(const Batch& state) {
  std::uint64_t sum = 0;
  for (const Change& node : state.changes) {
    sum += is_copied(node.path) ? hash_of_node(node.path, node.data, node.stat) : 0;
  }
  return sum;
}

// What one client has built from one state and the batches after it.
class TreeCopy {
 public:
  TreeCopy(Timeline& timeline, const Batch& state)
      : timeline_(timeline), sum_(hash_of_state(state)) {
    for (const Change& node : state.changes) {
      nodes_.emplace(node.path, node);
    }
    sums_[state.zxid] = sum_;
  }

  [[nodiscard]] Zxid cursor() const { return sums_.rbegin()->first; }

  void apply(const Batch& batch) {
    timeline_.expect(batch.zxid > cursor() || (batch.zxid == cursor() && batch.changes.empty()),
                     "a feed went back from zxid {:#x} to {:#x}", raw(cursor()), raw(batch.zxid));
    for (const Change& change : batch.changes) {
      if (is_copied(change.path)) {
        timeline_.expect(apply(batch, change),
                         "the change of {} at zxid {:#x} does not fit the copy", change.path,
                         raw(batch.zxid));
      }
    }
    sums_[batch.zxid] = sum_;
  }

  // Returns nothing if the copy has not followed the feed at this zxid.
  [[nodiscard]] std::optional<std::uint64_t> sum_at(Zxid zxid) const {
    return zxid < sums_.begin()->first || zxid > cursor()
               ? std::nullopt
               : std::optional(std::prev(sums_.upper_bound(zxid))->second);
  }

 private:
  bool apply(const Batch& batch, const Change& change) {
    const auto found = nodes_.find(change.path);
    const bool is_creation = change.type == ChangeType::created;
    if (is_creation == (found != nodes_.end())) {
      return false;
    }
    if (is_creation) {
      add(nodes_.emplace(change.path, change).first->second, 1);
      return count_in_parent(batch, change.path, 1);
    }
    Change& node = found->second;
    add(node, -1);
    if (change.type == ChangeType::deleted) {
      const bool is_leaf = node.stat.num_children == 0;
      nodes_.erase(found);
      return is_leaf && count_in_parent(batch, change.path, -1);
    }
    if (change.type == ChangeType::acl_changed) {
      ++node.stat.aversion;
    } else {
      node.data = change.data;
      node.stat.data_length = static_cast<std::int32_t>(change.data.value_or("").size());
      node.stat.mzxid = batch.zxid;
      node.stat.mtime = batch.time;
      ++node.stat.version;
    }
    add(node, 1);
    return node.stat == change.stat;
  }

  bool count_in_parent(const Batch& batch, BytesView path, int children) {
    const auto found = nodes_.find(protocol::parent_of(path));
    if (found == nodes_.end()) {
      return false;
    }
    Change& parent = found->second;
    add(parent, -1);
    parent.stat.num_children += children;
    parent.stat.pzxid = batch.zxid;
    ++parent.stat.cversion;
    add(parent, 1);
    return true;
  }

  void add(const Change& node, int sign) {
    sum_ += static_cast<std::uint64_t>(sign) * hash_of_node(node.path, node.data, node.stat);
  }

  Timeline& timeline_;
  std::map<std::string, Change, std::less<>> nodes_;
  std::uint64_t sum_;
  std::map<Zxid, std::uint64_t> sums_;
};

class Feeds final : public Workload {
 public:
  explicit Feeds(WorkloadContext& context) : context_(context), readers_(context.actors.size()) {}

  void act(const Actor& actor) override {
    if (!actor.process.client().options().extensions) {
      return;
    }
    take_sample(context_.random.pick(context_.world.servers()));
    if (context_.random.one_in(30) && !samples_.empty()) {
      read_past(actor);
    } else {
      read_more(actor);
    }
  }

  void verify() override {
    World& world = context_.world;
    world.await("a sample",
                [&] { return world.leader() != nullptr && take_sample(*world.leader()); });
    const Zxid end = samples_.rbegin()->first;
    const bool has_history = world.leader()->report().feature_level > kFirstFeatureLevel;
    for (const Actor& actor : context_.actors) {
      Reader& reader = readers_[actor.index];
      const Duration limit = world.now() + World::kDefaultTimeout;
      while (has_history && actor.process.running() && reader.has_begun &&
             (reader.copy == nullptr || reader.copy->cursor() < end)) {
        timeline_.expect(world.now() < limit, "the feed of {} never catches up",
                         actor.process.name());
        actor.process.in_turn([&] { read_more(actor); });
        world.run_for(Milliseconds{50});
      }
    }
    for (const TreeCopy& copy : copies_) {
      for (const auto& [zxid, sum] : samples_) {
        context_.counters["work: copies from a feed compared"] += copy.sum_at(zxid) ? 1 : 0;
        timeline_.expect(copy.sum_at(zxid).value_or(sum) == sum,
                         "a copy from the feed differs from the tree at zxid {:#x}", raw(zxid));
      }
    }
  }

 private:
  struct Reader {
    TreeCopy* copy = nullptr;
    bool has_begun = false;
    bool is_reading = false;
  };

  bool take_sample(const ServerProcess& server) {
    if (!server.serving() || server.has_corrupt_tree()) {
      return false;
    }
    const tree::State& state = server.replica().state();
    const auto [sample, is_new] = samples_.try_emplace(state.applied());
    std::uint64_t& sum = sample->second;
    if (is_new) {
      state.tree().for_each_node([&sum](const tree::Node& node) {
        const Bytes path = node.path();
        sum += is_copied(path) ? hash_of_node(path, node.data(), node.stat()) : 0;
      });
    }
    return true;
  }

  // Returns whether the read has succeeded.
  bool check_outcome(const Reply& reply) {
    context_.counters["work: cursors that the history no longer had"] +=
        reply.status == Status::history_trimmed ? 1 : 0;
    constexpr std::array kPossible{Status::ok,          Status::history_trimmed, Status::timeout,
                                   Status::unavailable, Status::unimplemented,   Status::closed};
    timeline_.expect(std::ranges::count(kPossible, reply.status) > 0,
                     "a read of the history ended with {}", reply.detail);
    return reply.ok();
  }

  void read_more(const Actor& actor) {
    Reader& reader = readers_[actor.index];
    reader.has_begun = true;
    if (std::exchange(reader.is_reading, true)) {
      return;
    }
    const auto done = [this, &actor, &reader](const Reply& reply) {
      reader.is_reading = false;
      if (check_outcome(reply)) {
        take(actor, reply.history->batches);
      } else if (reply.status == Status::history_trimmed) {
        reader.copy = nullptr;
      }
    };
    if (reader.copy == nullptr) {
      actor.process.recipes().read_branch("/", Duration::zero(), done);
    } else {
      const Duration wait = context_.random.pick({Milliseconds{0}, Milliseconds{4000}});
      actor.process.recipes().read_feed("/", {reader.copy->cursor(), wait}, done);
    }
  }

  void take(const Actor& actor, const std::vector<Batch>& batches) {
    Reader& reader = readers_[actor.index];
    for (const Batch& batch : batches) {
      for (const Change& change : batch.changes) {
        timeline_.expect(
            actor.index == 0 || change.path != kGuardedNode || change.stat.aversion % 2 == 1,
            "{} saw {} while it was closed", actor.process.name(), kGuardedNode);
      }
      if (batch.is_state) {
        reader.copy = &copies_.emplace_back(timeline_, batch);
      } else {
        reader.copy->apply(batch);
        context_.counters["work: changes from a feed"] += batch.changes.size();
      }
    }
    if (context_.random.below(10) > 0 && !batches.back().changes.empty()) {
      read_more(actor);
    }
  }

  void read_past(const Actor& actor) {
    const auto sample = *std::next(
        samples_.begin(), static_cast<std::ptrdiff_t>(context_.random.below(samples_.size())));
    actor.process.recipes().read_branch_at(
        "/", sample.first, Duration::zero(), [this, sample](const Reply& reply) {
          if (!check_outcome(reply)) {
            return;
          }
          ++context_.counters["work: past trees compared"];
          timeline_.expect(hash_of_state(reply.history->batches.front()) == sample.second,
                           "the history gives another tree for zxid {:#x}", raw(sample.first));
        });
  }

  WorkloadContext& context_;
  Timeline& timeline_ = context_.world.timeline();
  std::vector<Reader> readers_;  // By actor.
  std::deque<TreeCopy> copies_;
  std::map<Zxid, std::uint64_t> samples_;  // The hash of the servers' tree at each zxid.
};

}  // namespace

std::unique_ptr<Workload> make_feeds(WorkloadContext& context) {
  return std::make_unique<Feeds>(context);
}

}  // namespace covey::sim
