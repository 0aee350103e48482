#include "core/tree/state.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/base/check.hpp"
#include "core/base/codec.hpp"
#include "core/base/limits.hpp"
#include "core/protocol/ensemble.hpp"
#include "core/tree/reconfig.hpp"

namespace covey::tree {

using protocol::Error;
using protocol::EventType;
using protocol::Opcode;

// Applies one transaction's changes, and builds its reply if one is wanted.
struct State::Applier {
  State& state;
  const Transaction& transaction;
  Zxid previous;
  Listener& listener;
  bool wants_reply = false;
  bool is_multi = false;
  Tree& tree = state.tree_;
  Quotas& quotas = state.quotas_;
  Error failure = Error::ok;
  bool is_counter_add = false;

  WriteOutcome run() {
    state.reply_.clear();
    for (Reader changes(transaction.changes); !changes.at_end();) {
      const auto change = changes.read<Change>();
      check(changes.ok(), "a transaction holds whole changes");
      std::visit(
          [this]<typename Record>(const Record& one) {
            if constexpr (Detail<Record>) {
              tree.count(cost::kVisit);
            } else {
              tree.count(2 * cost::kVisit);
              this->apply(one);
            }
          },
          change);
    }
    quotas.save();
    if (is_multi) {
      reply(protocol::kEndOfMulti);
    }
    return {failure, state.reply_};
  }

  void apply(const CreateNode& create) {
    quotas.before_change(create.path);
    const auto [node, parent] = tree.create(
        create.path, create.data, create.acl,
        Attributes::created(create.kind, create.lifetime, transaction.zxid, transaction.time));
    initialize_quota_stats(tree, create.path);
    quotas.after_change(create.path);
    charge(create.path, usage_of(node.data_length()));
    announce(EventType::created, create.path, node);
    announce(EventType::children_changed, node.parent_path(), parent);
    if (create.reply_with_stat) {
      result(Opcode::create2, create.path, node.stat());
    } else {
      result(Opcode::create, create.path);
    }
  }

  void apply(const RemoveNode& removal) {
    tree.remove(removal.path, transaction.zxid, before_removal());
    result(Opcode::remove);
  }

  void apply(const SetData& set) {
    quotas.before_change(set.path);
    const auto [node, replaced_bytes] =
        tree.set_data(set.path, set.data, transaction.zxid, transaction.time);
    quotas.after_change(set.path);
    charge(set.path, usage_of(node.data_length()) + -usage_of(replaced_bytes));
    announce(EventType::data_changed, set.path, node);
    if (is_counter_add) {
      reply(set.data);
    }
    result(Opcode::set_data, node.stat());
  }

  void apply(const SetAcl& set) {
    result(Opcode::set_acl, tree.set_acl(set.path, set.acl).stat());
    listener.acl_changed(set.path);
  }

  void apply(const PassedCheck& /*check*/) {
    is_counter_add = !is_multi;
    result(Opcode::check);
  }

  void apply(const CloseSession& end) {
    Garbage garbage = tree.remove_ephemerals(end.session, transaction.zxid, before_removal());
    if (garbage.bytes > kMiB) {
      listener.discard(std::make_shared<Garbage>(std::move(garbage)));
    }
    state.sessions_.remove(end.session);
    listener.session_ended(end.session);
  }

  void apply(const Failure& failed) { failure = failed.error; }

  void apply(const MultiFailure& multi) {
    check(multi.operations <= kMaxMultiOperations, "a leader refuses a longer multi whole");
    tree.count(cost::of(multi.operations, cost::kVisit));
    for (std::uint32_t index = 0; index < multi.operations; ++index) {
      Error error = multi.error;
      if (index != multi.failed_index) {
        error = index < multi.failed_index ? Error::ok : Error::runtime_inconsistency;
      }
      reply(protocol::MultiHeader{Opcode::error, false, error}, error);
    }
  }

  void apply(const RaiseFeatureLevel& raise) {
    ClusterMetadata& cluster = state.cluster_;
    if (!cluster.is_recorded()) {
      cluster.epochs = EpochHistory(transaction.zxid);
      if (previous != Zxid{}) {
        cluster.history = {previous, transaction.time, protocol::HistoryStart::upgraded};
      }
    }
    cluster.feature_level = raise.level;
  }

  void apply(const ForgetHistory& forget) {
    HistoryLimit& history = state.cluster_.history;
    history.forgotten = std::max(history.forgotten, forget.through);
    if (forget.through > history.start) {
      history = {forget.through, transaction.time, protocol::HistoryStart::forgotten,
                 history.forgotten};
    }
  }

  void apply(const SetEnsemble& set) {
    if (state.cluster_.is_recorded()) {
      record_former_members(protocol::parse_ensemble(set.lines));
    }
    Attributes attributes = tree.find(protocol::kEnsemblePath)->attributes();
    attributes.data_changed(transaction.zxid, transaction.time, set.lines.size());
    attributes.version = -1;  // ZooKeeper does this too. Clients read the version in the text.
    const Node& node = tree.overwrite(protocol::kEnsemblePath, set.lines, attributes);
    announce(EventType::data_changed, protocol::kEnsemblePath, node);
    reply(node.data(), node.stat());
  }

  void record_former_members(const protocol::Ensemble& next) {
    constexpr std::size_t kKept = 16;
    std::vector<protocol::Member>& former = state.cluster_.former_members;
    std::ranges::copy(ensemble_in(tree).members, std::back_inserter(former));
    std::erase_if(former, [&next](const auto& member) { return next.find(member.id) != nullptr; });
    while (former.size() > kKept) {
      former.erase(former.begin());
    }
  }

  void charge(BytesView path, Usage change) {
    const auto quota = quotas.charge(path, change);
    if (quota && quota->soft.is_exceeded_by(quota->usage, change) &&
        !quota->soft.is_exceeded_by(quota->usage + -change, change)) {
      listener.passed_soft_quota(quota->root, quota->usage + change);
    }
  }

  Tree::BeforeRemoval before_removal() {
    return [this](BytesView path, Tree::NodeAndParent removed) {
      quotas.before_change(path);
      charge(path, -usage_of(removed.node.data_length()));
      announce(EventType::deleted, path, removed.node);
      announce(EventType::children_changed, removed.node.parent_path(), removed.parent);
    };
  }

  void announce(EventType type, BytesView path, const Node& node) {
    listener.node_changed(type, path, tree.shared_acl_of(node));
  }

  template <typename... Values>
  void result(Opcode opcode, const Values&... values) {
    if (is_multi) {
      reply(protocol::MultiHeader{opcode, false, Error::ok});
    }
    reply(values...);
  }

  template <typename... Values>
  void reply(const Values&... values) {
    if (wants_reply) {
      Writer(state.reply_).write(values...);
    }
  }
};

std::unique_ptr<State> State::initial() {
  auto state = std::make_unique<State>();
  Attributes attributes{.kind = NodeKind::persistent};
  for (const BytesView path : {"/", "/zookeeper", "/zookeeper/quota"}) {
    state->tree_.restore(path, "", Acl{}, attributes);
  }
  attributes.aversion = -1;
  const Bytes read_only =
      encode(std::vector{protocol::AclEntry{protocol::permission::kRead, "world", "anyone"}});
  state->tree_.restore(protocol::kEnsemblePath, "", Acl{read_only}, attributes);
  return state;
}

WriteOutcome State::apply(const Transaction& transaction, Listener& listener, bool wants_reply) {
  check(transaction.zxid > applied_, "transactions are applied once, in order");
  const Zxid previous = std::exchange(applied_, transaction.zxid);
  if (cluster_.is_recorded()) {
    cluster_.epochs.extend(transaction.zxid, static_cast<std::uint64_t>(transaction.time));
  }
  if (is_recovery(transaction.zxid)) {
    cluster_.history = {transaction.zxid, transaction.time, protocol::HistoryStart::recovered,
                        cluster_.history.forgotten};
  }

  if (const auto* open = std::get_if<OpenSession>(&transaction.header)) {
    sessions_.find_or_add(open->session).info.open(*open, transaction.zxid);
  }
  const auto* write = std::get_if<ClientWrite>(&transaction.header);
  if (write == nullptr) {
    const WriteOutcome outcome = Applier{*this, transaction, previous, listener}.run();
    if (previous == Zxid{} && cluster_.is_recorded()) {
      cluster_.founded = transaction.time;
    }
    return outcome;
  }

  Session* const writer = sessions_.find_for_update(write->session);
  check(writer != nullptr, "only a live session writes");
  SessionInfo& info = writer->info;
  check(write->serial.serial > info.last_serial, "a session's writes are applied once, in order");
  info.last_serial = write->serial.serial;
  const bool keeps = info.keeps_outcomes;

  const WriteOutcome outcome =
      Applier{*this, transaction, previous, listener, wants_reply || keeps, write->multi}.run();
  // The session is looked up again, because this write may have closed it.
  if (Session* session = keeps ? sessions_.find_for_update(write->session) : nullptr) {
    session->outcomes.forget_through(write->serial.answered);
    session->outcomes.add({write->serial.serial, outcome.error, Bytes{outcome.body}});
  }
  return outcome;
}

}  // namespace covey::tree
