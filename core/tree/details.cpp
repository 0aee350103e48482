#include "core/tree/details.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/base/overloaded.hpp"
#include "core/protocol/path.hpp"

namespace covey::tree {
namespace {

using protocol::ChangeType;
using protocol::CreateMode;

CreateMode mode_of(const Attributes& node) {
  switch (node.kind) {
    case NodeKind::ephemeral: return CreateMode::ephemeral;
    case NodeKind::ttl: return CreateMode::ttl;
    case NodeKind::container:
      return node.is_recipe_parent() ? CreateMode::recipe_parent : CreateMode::container;
    default: return CreateMode::persistent;
  }
}

bool is_same(Acl one, Acl other) {
  return one.encoded.data() == other.encoded.data() || one.encoded == other.encoded;
}

}  // namespace

void DetailWriter::write(const Change& detail) {
  if (!is_enabled_ || is_full_) {
    return;
  }
  const std::size_t start = batch_.size();
  Writer(batch_).write(detail);
  if (bytes_ + (batch_.size() - start) > kMaxDetailBytes) {
    batch_.resize(start);
    Writer(batch_).write(Change{NodeAcl{}});
    is_full_ = true;
  }
  bytes_ += batch_.size() - start;
}

// A Stat shows that the change is recorded, so an open ACL needs no record of its own.
void DetailWriter::data_set(const SharedAcl& acl, const protocol::Stat& stat) {
  if (acl_ || !acl.view().encoded.empty()) {
    removed(acl);
  }
  const bool is_plain = stat.pzxid == stat.czxid && stat.cversion == 0 && stat.aversion == 0 &&
                        stat.num_children == 0 && stat.ephemeral_owner == SessionId{};
  write(is_plain ? Change{ShortStat{stat.czxid, stat.ctime, stat.version}} : FullStat{stat});
}

void DetailWriter::acl_set(const protocol::Stat& stat) {
  write(FullStat{stat});
}

void DetailWriter::removed(const SharedAcl& acl) {
  if (is_enabled_ && !(acl_ && is_same(acl_->view(), acl.view()))) {
    acl_ = acl;
    write(NodeAcl{acl.view().encoded});
  }
}

void DetailWriter::removed_with_session(BytesView path, const SharedAcl& acl) {
  if (!is_enabled_) {
    return;
  }
  removed(acl);
  const BytesView start = path.substr(0, std::numeric_limits<std::uint16_t>::max());
  const auto shared =
      static_cast<std::uint16_t>(std::ranges::mismatch(start, ephemeral_).in1 - start.begin());
  write(RemovedEphemeral{shared, path.substr(shared)});
  ephemeral_.resize(shared);
  ephemeral_.append(path.substr(shared));
  if (is_full_) {
    unlisted_ = unlisted_.empty() ? path : unlisted_;
    while (!protocol::is_in_branch(path, unlisted_)) {
      unlisted_.resize(protocol::parent_of(unlisted_).size());
    }
  }
}

void DetailWriter::session_ended() {
  if (!acl_) {
    removed({});  // This shows that the session had no nodes.
  } else if (!unlisted_.empty()) {
    Writer(batch_).write(Change{RemovedEphemeral{0, unlisted_}});
  }
}

protocol::ChangeItem creation_of(BytesView path, DataView data, const Attributes& attributes,
                                 std::uint32_t child_count) {
  const bool has_ttl = attributes.kind == NodeKind::ttl;
  return {.type = ChangeType::created,
          .path = path,
          .data = data,
          .stat = attributes.stat(data.value_or("").size(), child_count),
          .mode = mode_of(attributes),
          .ttl_ms = has_ttl ? static_cast<std::int64_t>(attributes.lifetime) : 0};
}

std::optional<NodeChange> NodeChangeReader::next() {
  const Zxid zxid = transaction_.zxid;
  const WallTime time = transaction_.time;
  std::optional<NodeChange> change;
  const Overloaded take{
      [&](const CreateNode& create) {
        const auto attributes = Attributes::created(create.kind, create.lifetime, zxid, time);
        change = {creation_of(create.path, create.data, attributes, 0), create.acl};
      },
      [&](const SetData& set) {
        change = update(ChangeType::data_changed, set.path, set.data, acl_.value_or(Acl{}));
        change->item.stat.data_length = static_cast<std::int32_t>(set.data.value_or("").size());
      },
      [&](const SetAcl& set) { change = update(ChangeType::acl_changed, set.path, {}, set.acl); },
      [&](const RemoveNode& remove) { change = removal(remove.path); },
      [&](const RemovedEphemeral& removed) {
        ephemeral_.resize(removed.shared);
        change = removal(ephemeral_.append(removed.rest));
      },
      [&](const CloseSession&) {
        change = acl_ || !ephemeral_.empty() ? std::nullopt : std::optional(removal("/"));
      },
      [&](const NodeAcl& acl) {
        acl_ = acl.encoded ? std::optional(Acl{*acl.encoded}) : std::nullopt;
      },
      [&](const FullStat& full) { stat_ = full.stat; },
      [&](const ShortStat& plain) {
        stat_ = {plain.czxid, zxid, plain.ctime, time, plain.version};
        stat_->pzxid = plain.czxid;
      },
      [](const auto& /*other*/) {},
  };
  while (!change && !records_.at_end()) {
    std::visit(take, records_.read<Change>());
  }
  return change;
}

NodeChange NodeChangeReader::update(ChangeType type, BytesView path, DataView data, Acl acl) {
  const std::optional<protocol::Stat> stat = std::exchange(stat_, {});
  return {{type, path, data, stat.value_or(protocol::Stat{})},
          stat ? std::optional(acl) : std::nullopt};
}

NodeChange NodeChangeReader::removal(BytesView path) const {
  return {{ChangeType::deleted, path}, acl_};
}

std::optional<Identities> caller_recorded_by(const Transaction& transaction) {
  const auto first = decode<Change>(transaction.changes);
  const auto* caller = first ? std::get_if<Caller>(&*first) : nullptr;
  return caller != nullptr ? std::optional(caller->identities) : std::nullopt;
}

protocol::TransactionItem describe(const Transaction& transaction) {
  protocol::TransactionItem item{transaction.zxid, transaction.time, protocol::Cause::reaping};
  if (const auto* write = std::get_if<ClientWrite>(&transaction.header)) {
    item.cause = protocol::Cause::write;
    item.session = write->session;
    return item;
  }
  for (Reader records(transaction.changes); !records.at_end();) {
    if (const auto record = records.read<Change>(); std::holds_alternative<CloseSession>(record)) {
      item.cause = protocol::Cause::expiry;
      item.session = std::get<CloseSession>(record).session;
    }
  }
  return item;
}

}  // namespace covey::tree
