#include "core/tree/sequencer.hpp"

#include <algorithm>
#include <utility>

#include "core/base/limits.hpp"
#include "core/tree/operation.hpp"
#include "core/tree/rules.hpp"

namespace covey::tree {
namespace {

using wire::Error;
using wire::Opcode;
using wire::Refusal;

// Settled ACLs and sequence numbers make a transaction longer than its request, by at most this.
constexpr std::size_t kMaxGrowthBytes = 8 * kMiB;

// Takes the same time wherever the two differ.
bool same_secret(BytesView one, BytesView other) {
  if (one.size() != other.size()) {
    return false;
  }
  unsigned difference = 0;
  for (std::size_t index = 0; index < one.size(); ++index) {
    difference |= static_cast<unsigned char>(one[index] ^ other[index]);
  }
  return difference == 0;
}

}  // namespace

Sequencer::Sequencer(const State& state, Epoch epoch, bool ttl_nodes)
    : state_(state), overlay_(state.tree()), ttl_nodes_(ttl_nodes), last_(make_zxid(epoch, 0)) {
  for (const auto& [id, session] : state.sessions()) {
    sessions_.emplace(id, session.terms);
  }
}

Refusal Sequencer::judge(const SessionRequest& request) const {
  if (request.last_zxid_seen > last_) {
    return Refusal::history_behind;
  }
  const auto known = sessions_.find(request.admission.session);
  const bool admitted = known == sessions_.end()
                            ? request.is_new
                            : same_secret(known->second.password, request.admission.password);
  return admitted ? Refusal::none : Refusal::session_expired;
}

std::optional<Milliseconds> Sequencer::submit(const SessionRequest& request) {
  Admission admission = request.admission;
  if (const Refusal refusal = judge(request); refusal != Refusal::none) {
    begin(Rejection{admission.ticket, refusal});
    end();
    return std::nullopt;
  }
  SessionTerms& terms = sessions_[admission.session];
  // A holder may be counting on the longer timeout.
  admission.timeout_ms = std::max(admission.timeout_ms, terms.timeout_ms);
  begin(admission);
  terms.admit(admission, last_);
  end();
  return Milliseconds{admission.timeout_ms};
}

void Sequencer::submit(const WriteRequest& request) {
  const auto session = sessions_.find(request.session);
  if (session == sessions_.end() || session->second.generation != request.generation ||
      request.serial.serial <= session->second.last_serial) {
    return;
  }
  session->second.last_serial = request.serial.serial;
  begin(ClientWrite{request.session, request.serial, request.opcode == Opcode::multi});
  decide(request);
  end();
}

void Sequencer::decide(const WriteRequest& request) {
  const auto fail = [&](const Change& failure) {
    restart(ClientWrite{request.session, request.serial,
                        std::holds_alternative<MultiFailure>(failure)});
    add(failure);
  };
  const Rules rules{overlay_,        writer_,     last_,     batch_time_,
                    request.session, request.who, ttl_nodes_};
  const auto attempt = [&](const Operation& operation) {
    const Error error = std::visit(rules, operation);
    return batch_bytes() - frame_ > request.body.size() + kMaxGrowthBytes ? Error::bad_arguments
                                                                          : error;
  };

  wire::Reader body(request.body);
  if (request.opcode == Opcode::close_session) {
    end_session(request.session);
  } else if (request.opcode == Opcode::reconfig) {
    fail(Failure{Error::reconfig_disabled});
  } else if (request.opcode != Opcode::multi) {
    const auto operation = read_operation(request.opcode, body);
    if (const Error error = operation ? attempt(*operation) : Error::marshalling_error;
        error != Error::ok) {
      fail(Failure{error});
    }
  } else if (const auto operations = read_multi(body)) {
    const auto count = static_cast<std::uint32_t>(operations->size());
    for (std::uint32_t index = 0; index < count; ++index) {
      if (const Error error = attempt((*operations)[index]); error != Error::ok) {
        fail(MultiFailure{error, index, count});
        break;
      }
    }
  } else {
    fail(Failure{Error::marshalling_error});
  }
}

void Sequencer::expire(SessionId session) {
  if (is_live(session)) {
    begin(Housekeeping{});
    end_session(session);
    end();
  }
}

void Sequencer::end_session(SessionId session) {
  overlay_.remove_ephemerals(session);
  sessions_.erase(session);
  add(EndSession{session});
}

void Sequencer::reap(BytesView path) {
  begin(Housekeeping{});
  if (const Forecast& node = overlay_.at(path);
      node.child_count == 0 && node.attributes.is_spent(batch_time_)) {
    overlay_.remove(path);
    add(RemoveNode{path});
  }
  end();
}

void Sequencer::take_batch(const std::function<void(BytesView, std::uint32_t)>& take) {
  take(batch_, std::exchange(batch_count_, 0));
  batch_.clear();
}

void Sequencer::begin(const Cause& cause) {
  if (batch_count_++ == 0) {
    batch_time_ = now_;
    writer_.write(batch_time_);
  }
  last_ = successor(last_);
  overlay_.begin(last_);
  frame_ = writer_.begin_frame();
  writer_.write(cause);
}

void Sequencer::restart(const Cause& cause) {
  overlay_.roll_back();
  batch_.resize(frame_);
  writer_.write(cause);
}

void Sequencer::add(const Change& change) {
  writer_.write(change);
}

void Sequencer::end() {
  writer_.end_frame(frame_);
}

}  // namespace covey::tree
