#include "core/tree/snapshot.hpp"

#include <algorithm>
#include <utility>

#include "core/base/codec.hpp"
#include "core/base/overloaded.hpp"
#include "core/protocol/ensemble.hpp"

namespace covey::tree {
namespace {

static_assert(raw(NodeKind::persistent) == 1 && raw(NodeKind::ephemeral) == 2 &&
                  raw(NodeKind::container) == 3 && raw(NodeKind::ttl) == 4 &&
                  raw(protocol::HistoryStart::forgotten) == 4,
              "these numbers are in files");

constexpr std::size_t kMaxWalkSteps = 16'384;

SnapshotRecord record_of(const Tree& tree, const Node& node, BytesView path) {
  const Attributes stored = node.attributes();
  return NodeRecord{path,
                    node.data(),
                    tree.acl_of(node).encoded,
                    raw(stored.czxid),
                    raw(stored.mzxid),
                    raw(stored.pzxid),
                    raw(stored.ctime),
                    raw(stored.mtime),
                    stored.lifetime,
                    stored.version,
                    stored.aversion,
                    stored.children_created,
                    raw(stored.kind)};
}

void save_metadata(const ClusterMetadata& cluster, const auto& save) {
  if (!cluster.is_recorded()) {
    return;
  }
  ClusterRecord record{cluster.feature_level, raw(cluster.origin), raw(cluster.founded),
                       cluster.epochs.ends()};
  for (const protocol::Member& member : cluster.former_members) {
    record.former_members.push_back(to_string(member));
  }
  save(record);
  if (const auto& [start, time, reason, forgotten] = cluster.history; start != Zxid{}) {
    save(HistoryRecord{raw(start), raw(time), raw(reason), raw(forgotten)});
  }
}

std::optional<ClusterMetadata> metadata_in(ClusterRecord record, Zxid zxid) {
  const auto is_not_before = [](const EpochEnd& one, const EpochEnd& next) {
    return epoch_of(one.last) >= epoch_of(next.last);
  };
  if (record.feature_level <= kFirstFeatureLevel || record.feature_level > kNewestFeatureLevel ||
      record.epochs.empty() || record.epochs.back().last != zxid ||
      std::ranges::adjacent_find(record.epochs, is_not_before) != record.epochs.end()) {
    return std::nullopt;
  }
  ClusterMetadata metadata{record.feature_level, ClusterId{record.origin}, WallTime{record.founded},
                           EpochHistory(std::move(record.epochs))};
  for (const std::string& line : record.former_members) {
    auto member = protocol::parse_member(line);
    if (!member) {
      return std::nullopt;
    }
    metadata.former_members.push_back(*std::move(member));
  }
  return metadata;
}

void save_session(SessionId id, const Session& session, const auto& save) {
  const SessionInfo& info = session.info;
  save(SessionRecord{raw(id), info.password, info.timeout_ms, raw(info.generation),
                     info.last_serial, info.keeps_outcomes});
  for (const OutcomeCache::CachedOutcome& entry : session.outcomes.entries()) {
    save(OutcomeRecord{raw(id), entry.serial, raw(entry.error), entry.body});
  }
}

// Checks what State::apply() takes for granted.
bool is_consistent(const State& state) {
  const Node* members = state.tree().find(protocol::kEnsemblePath);
  std::size_t owned = 0;
  state.sessions().for_each(
      [&](SessionId id, const Session&) { owned += state.tree().ephemeral_count_of(id); });
  return members != nullptr && members->attributes().kind == NodeKind::persistent &&
         owned == state.tree().ephemeral_count();
}

}  // namespace

SnapshotEncoder::SnapshotEncoder(State& state, std::size_t part_bytes)
    : tree_(state.tree_),
      sessions_(state.sessions_),
      part_bytes_(part_bytes),
      unvisited_digest_(tree_.digest()) {
  const auto save = [this](const SnapshotRecord& record) {
    if (parts_.empty() || parts_.back().size() >= part_bytes_) {
      parts_.emplace_back();
    }
    const std::size_t before = parts_.back().size();
    Writer(parts_.back()).write(record);
    tree_.count(cost::kLookup + cost::of_bytes(parts_.back().size() - before));
  };
  save_metadata(state.cluster(), save);
  sessions_.begin_walk(
      [save](SessionId id, const Session& session) { save_session(id, session, save); });
  tree_.begin_walk([this, save](const Node& node) {
    const Bytes path = node.path();
    unvisited_digest_ -= tree_.digest_of(node, path);
    save(record_of(tree_, node, path));
  });
}

SnapshotEncoder::~SnapshotEncoder() {
  sessions_.end_walk();
  tree_.end_walk();
}

bool SnapshotEncoder::prepare_part() {
  const auto is_ready = [this] {
    return !walking_ || (!parts_.empty() && parts_.front().size() >= part_bytes_);
  };
  std::size_t steps = 0;
  for (; !is_ready() && steps < kMaxWalkSteps; ++steps) {
    walking_ = sessions_.step_walk() || tree_.step_walk();
  }
  tree_.count(cost::of(steps, cost::kVisit));
  return is_ready();
}

std::optional<Bytes> SnapshotEncoder::next_part() {
  while (!prepare_part()) {
  }
  if (parts_.empty()) {
    // Otherwise a fault in memory would be saved under a good checksum.
    check(unvisited_digest_ == 0,
          "the nodes in memory match their digest; if not, suspect this machine's RAM");
    return std::nullopt;
  }
  Bytes part = std::move(parts_.front());
  parts_.pop_front();
  return part;
}

SnapshotDecoder::SnapshotDecoder(Zxid zxid) {
  state_->applied_ = zxid;
}

void SnapshotDecoder::add(BytesView part) {
  const Overloaded restore{
      [this](const SessionRecord& session) {
        add_session(SessionId{session.id},
                    {Bytes{session.password}, session.timeout_ms, Zxid{session.generation},
                     session.last_serial, session.keeps_outcomes});
      },
      [this](const OutcomeRecord& outcome) {
        Session* session = state_->sessions_.find_for_update(SessionId{outcome.session});
        ok_ = session != nullptr;
        if (ok_) {
          session->outcomes.add(
              {outcome.serial, static_cast<protocol::Error>(outcome.error), Bytes{outcome.body}});
        }
      },
      [this](const NodeRecord& node) {
        add_node(node.path, node.data, Acl{node.acl}, attributes_in(node));
      },
      [this](ClusterRecord& cluster) {
        auto metadata = metadata_in(std::move(cluster), state_->applied_);
        ok_ = metadata.has_value();
        if (metadata) {
          state_->cluster_ = *std::move(metadata);
        }
      },
      [this](const HistoryRecord& history) {
        state_->cluster_.history = {Zxid{history.start}, WallTime{history.time},
                                    protocol::HistoryStart{history.reason},
                                    Zxid{history.forgotten}};
      },
  };
  for (Reader reader(part); ok_ && !reader.at_end();) {
    auto record = reader.read<SnapshotRecord>();
    ok_ = reader.ok();
    if (ok_) {
      std::visit(restore, record);
    }
  }
}

void SnapshotDecoder::add_session(SessionId id, SessionInfo info) {
  ok_ = ok_ && !state_->sessions().contains(id);
  state_->sessions_.find_or_add(id).info = std::move(info);
}

void SnapshotDecoder::add_node(BytesView path, DataView data, Acl acl,
                               const Attributes& attributes) {
  ok_ = ok_ && path.starts_with('/') && path.size() <= Node::kMaxPathLength &&
        attributes.exists() && attributes.kind <= NodeKind::ttl &&
        state_->tree_.restore(path, data, acl, attributes);
}

std::unique_ptr<State> SnapshotDecoder::finish() && {
  if (!ok_ || !state_->tree_.is_complete() || !is_consistent(*state_)) {
    return nullptr;
  }
  state_->quotas_.load();
  return std::move(state_);
}

Attributes attributes_in(const NodeRecord& node) {
  return {.czxid = Zxid{node.czxid},
          .mzxid = Zxid{node.mzxid},
          .pzxid = Zxid{node.pzxid},
          .ctime = WallTime{node.ctime},
          .mtime = WallTime{node.mtime},
          .lifetime = node.lifetime,
          .version = node.version,
          .aversion = node.aversion,
          .children_created = node.children_created,
          .kind = static_cast<NodeKind>(node.kind)};
}

std::uint32_t feature_level_of_snapshot(BytesView first_part) {
  const auto first = decode<SnapshotRecord>(first_part);
  const auto* cluster = first ? std::get_if<ClusterRecord>(&*first) : nullptr;
  return cluster != nullptr ? std::min(cluster->feature_level, kNewestFeatureLevel)
                            : kFirstFeatureLevel;
}

std::uint64_t fingerprint(const State& state) {
  std::uint64_t sum = raw(state.applied());  // A sum does not depend on the order of its terms.
  Bytes encoded;
  const auto add = [&](const SnapshotRecord& record) {
    encoded.clear();
    Writer(encoded).write(record);
    sum += hash_bytes(encoded);
  };
  save_metadata(state.cluster(), add);
  state.sessions().for_each(
      [&](SessionId id, const Session& session) { save_session(id, session, add); });
  state.tree().for_each_node([&](const Node& node) {
    const Bytes path = node.path();
    add(record_of(state.tree(), node, path));
    sum += hash_bytes(path, node.child_count()) + node.descendant_count();
  });
  return sum;
}

}  // namespace covey::tree
