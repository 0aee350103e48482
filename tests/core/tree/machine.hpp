#pragma once

#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "core/tree/reap_scan.hpp"
#include "core/tree/sequencer.hpp"

namespace covey::tree {

struct Step {
  protocol::Opcode opcode;
  Bytes body;
};

inline std::vector<protocol::AclEntry> open_acl() {
  return {{31, "world", "anyone"}};
}

inline Step create(BytesView path, protocol::CreateMode mode = {},
                   const std::vector<protocol::AclEntry>& acl = open_acl()) {
  return {protocol::Opcode::create, encode(protocol::CreateRequest{path, "", acl, mode})};
}
inline Step set(BytesView path, DataView data, std::int32_t version = -1) {
  return {protocol::Opcode::set_data, encode(protocol::SetDataRequest{path, data, version})};
}
inline Step set_acl(BytesView path, const std::vector<protocol::AclEntry>& acl) {
  return {protocol::Opcode::set_acl, encode(protocol::SetAclRequest{path, acl, -1})};
}
inline Step remove(BytesView path, std::int32_t version = -1) {
  return {protocol::Opcode::remove, encode(protocol::VersionedPathRequest{path, version})};
}
inline Step close() {
  return {protocol::Opcode::close_session, {}};
}
inline Step multi(const std::vector<Step>& steps) {
  Bytes body;
  for (const Step& step : steps) {
    body += encode(protocol::MultiHeader{step.opcode, false, {}}) + step.body;
  }
  return {protocol::Opcode::multi, body + encode(protocol::kEndOfMulti)};
}

inline std::vector<Bytes> reapable_nodes(const Tree& tree) {
  std::vector<Bytes> paths;
  for (ReapScan scan(tree); !scan.is_done();) {
    if (const auto path = scan.step(WallTime{})) {
      paths.push_back(*path);
    }
  }
  return paths;
}

// A Sequencer and its State. The test decides how far applying lags behind proposing.
class Machine {
 public:
  struct Result {
    protocol::Error error;
    Bytes body;
  };

  explicit Machine(std::unique_ptr<State> from = State::initial())
      : state(std::move(from)),
        sequencer(*state, epoch(), {.ttl_nodes = true, .hard_quotas = true, .reconfig = true},
                  [this](const auto&) { return has_quorum; }),
        next_(make_zxid(epoch(), 1)) {}

  // Opens or resumes a session. Later steps come from that session.
  void connect(std::uint64_t id) {
    session = SessionId{id};
    sequencer.submit(SessionRequest{{HandshakeId{}, session, "secret", 4000, true}, true, {}});
    seal();
    generation = Zxid{raw(next_) - 1};
  }

  void propose(const Step& step) {
    sequencer.submit(
        WriteRequest{session, generation, {++serial, answered}, {who}, step.opcode, step.body});
    seal();
  }

  void seal() {
    if (sequencer.batch_bytes() > 0) {
      sequencer.take_batch([this](const Batch& batch) {
        pending_.emplace_back(next_, batch.transactions);
        next_ = Zxid{raw(next_) + batch.count};
      });
    }
  }

  // Applies all but the newest `lag` batches.
  void apply(std::size_t lag = 0) {
    for (; pending_.size() > lag; pending_.pop_front()) {
      for_each_transaction(pending_.front().second, pending_.front().first,
                           [this](const auto& one) {
                             const WriteOutcome outcome = state->apply(one, *listener, true);
                             results.push_back({outcome.error, Bytes{outcome.body}});
                           });
      sequencer.forget_applied();
    }
  }

  protocol::Error run(const Step& step) {
    propose(step);
    apply();
    return results.back().error;
  }

  [[nodiscard]] const Node* find(BytesView path) const { return state->tree().find(path); }

  std::unique_ptr<State> state;
  Sequencer sequencer;
  bool has_quorum = true;
  SessionId session{};
  Zxid generation{};
  std::uint64_t serial = 0;
  std::uint64_t answered = 0;
  Bytes who = encode(std::vector{Identity{"ip", "10.1.2.3"}});
  std::vector<Result> results;
  Listener* listener = &nobody_;

 private:
  [[nodiscard]] Epoch epoch() const { return Epoch{raw(epoch_of(state->applied())) + 2}; }

  Zxid next_;
  std::deque<std::pair<Zxid, Bytes>> pending_;
  Listener nobody_;
};

}  // namespace covey::tree
