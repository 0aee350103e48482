#include "core/tree/state.hpp"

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
class State::Applier {
 public:
  Applier(State& state, const Transaction& transaction, Listener& listener, bool replying,
          bool multi)
      : state_(state),
        tree_(state.tree_),
        transaction_(transaction),
        listener_(listener),
        replying_(replying),
        multi_(multi) {}

  WriteOutcome run() {
    state_.reply_.clear();
    for (Reader changes(transaction_.changes); !changes.at_end();) {
      const auto change = changes.read<Change>();
      check(changes.ok(), "a transaction holds whole changes");
      std::visit([this](const auto& one) { apply(one); }, change);
    }
    if (multi_) {
      reply(protocol::kEndOfMulti);
    }
    return {error_, state_.reply_};
  }

 private:
  void apply(const CreateNode& create) {
    const auto [node, parent] = tree_.create(
        create.path, create.data, create.acl,
        Attributes::created(create.kind, create.lifetime, transaction_.zxid, transaction_.time));
    initialize_quota_stats(tree_, create.path);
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
    remove(removal.path);
    result(Opcode::remove);
  }

  void apply(const SetData& set) {
    const auto [node, replaced_bytes] =
        tree_.set_data(set.path, set.data, transaction_.zxid, transaction_.time);
    charge(set.path, usage_of(node.data_length()) + -usage_of(replaced_bytes));
    announce(EventType::data_changed, set.path, node);
    result(Opcode::set_data, node.stat());
  }

  void apply(const SetAcl& set) {
    result(Opcode::set_acl, tree_.set_acl(set.path, set.acl).stat());
  }

  void apply(const PassedCheck& /*check*/) { result(Opcode::check); }

  void apply(const CloseSession& end) {
    for (const Bytes& path : tree_.ephemerals_of(end.session)) {
      remove(path);
    }
    state_.sessions_.erase(end.session);
    listener_.session_ended(end.session);
  }

  void apply(const Failure& failure) { error_ = failure.error; }

  void apply(const MultiFailure& failure) {
    check(failure.operations <= kMaxMultiOperations, "a leader refuses a longer multi whole");
    for (std::uint32_t index = 0; index < failure.operations; ++index) {
      Error error = failure.error;
      if (index != failure.failed_index) {
        error = index < failure.failed_index ? Error::ok : Error::runtime_inconsistency;
      }
      reply(protocol::MultiHeader{Opcode::error, false, error}, error);
    }
  }

  void apply(const RaiseFeatureLevel& raise) {
    ClusterMetadata& cluster = state_.cluster_;
    if (!cluster.is_recorded()) {
      cluster.epochs = EpochHistory(transaction_.zxid);
    }
    cluster.feature_level = raise.level;
  }

  void apply(const SetEnsemble& set) {
    if (state_.cluster_.is_recorded()) {
      state_.cluster_.change_members(ensemble_in(tree_), protocol::parse_ensemble(set.lines));
    }
    Attributes attributes = tree_.find(protocol::kEnsemblePath)->attributes();
    attributes.data_changed(transaction_.zxid, transaction_.time, set.lines.size());
    attributes.version = -1;  // ZooKeeper does this too. Clients read the version in the text.
    const Node& node = tree_.overwrite(protocol::kEnsemblePath, set.lines, attributes);
    announce(EventType::data_changed, protocol::kEnsemblePath, node);
    reply(node.data(), node.stat());
  }

  void charge(BytesView path, Usage change) {
    const auto quota = change == Usage{} ? std::nullopt : quota_for(tree_, path);
    if (!quota) {
      return;
    }
    record_usage(tree_, quota->root, quota->usage + change);
    if (quota->soft.is_exceeded_by(quota->usage, change) &&
        !quota->soft.is_exceeded_by(quota->usage + -change, change)) {
      listener_.passed_soft_quota(quota->root, quota->usage + change);
    }
  }

  void remove(BytesView path) {
    tree_.remove(path, transaction_.zxid, [this, path](Tree::NodeAndParent removed) {
      charge(path, -usage_of(removed.node.data_length()));
      announce(EventType::deleted, path, removed.node);
      announce(EventType::children_changed, removed.node.parent_path(), removed.parent);
    });
  }

  void announce(EventType type, BytesView path, const Node& node) {
    listener_.node_changed(type, path, tree_.acl_of(node));
  }

  template <typename... Values>
  void result(Opcode opcode, const Values&... values) {
    if (multi_) {
      reply(protocol::MultiHeader{opcode, false, Error::ok});
    }
    reply(values...);
  }

  template <typename... Values>
  void reply(const Values&... values) {
    if (replying_) {
      Writer(state_.reply_).write(values...);
    }
  }

  State& state_;
  Tree& tree_;
  const Transaction& transaction_;
  Listener& listener_;
  bool replying_;
  bool multi_;
  Error error_ = Error::ok;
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
  const bool is_first = std::exchange(applied_, transaction.zxid) == Zxid{};
  if (cluster_.is_recorded()) {
    cluster_.epochs.extend(transaction.zxid, static_cast<std::uint64_t>(transaction.time));
  }

  if (const auto* open = std::get_if<OpenSession>(&transaction.header)) {
    sessions_[open->session].info.open(*open, transaction.zxid);
  }
  const auto* write = std::get_if<ClientWrite>(&transaction.header);
  if (write == nullptr) {
    const WriteOutcome outcome = Applier(*this, transaction, listener, false, false).run();
    if (is_first && cluster_.is_recorded()) {
      cluster_.founded = transaction.time;
    }
    return outcome;
  }

  const auto writer = sessions_.find(write->session);
  check(writer != sessions_.end(), "only a live session writes");
  SessionInfo& info = writer->second.info;
  check(write->serial.serial > info.last_serial, "a session's writes are applied once, in order");
  info.last_serial = write->serial.serial;
  const bool keeps = info.keeps_outcomes;

  const WriteOutcome outcome =
      Applier(*this, transaction, listener, wants_reply || keeps, write->multi).run();
  // The session is looked up again, because this write may have closed it.
  if (const auto session = keeps ? sessions_.find(write->session) : sessions_.end();
      session != sessions_.end()) {
    session->second.outcomes.forget_through(write->serial.answered);
    session->second.outcomes.add({write->serial.serial, outcome.error, Bytes{outcome.body}});
  }
  return outcome;
}

}  // namespace covey::tree
