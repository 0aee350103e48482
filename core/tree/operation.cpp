#include "core/tree/operation.hpp"

#include <utility>

#include "core/base/limits.hpp"

namespace covey::tree {
namespace {

using protocol::Case;
using protocol::Handling;
using protocol::Opcode;

bool may_be_in_multi(const Operation& operation) {
  if (const auto* create = std::get_if<Create>(&operation)) {
    return protocol::is_known(create->request.mode);
  }
  return !std::holds_alternative<protocol::SetAclRequest>(operation) &&
         !std::holds_alternative<protocol::AddToCounterRequest>(operation);
}

}  // namespace

std::optional<Operation> read_operation(Opcode opcode, Reader& body) {
  std::optional<Operation> operation;
  protocol::match<Handling::write, Handling::nested>(
      opcode,
      [&](Case<Opcode::create, Opcode::create2, Opcode::create_container>) {
        operation = Create{body.read<protocol::CreateRequest>(), {}, opcode != Opcode::create};
      },
      [&](Case<Opcode::create_ttl>) {
        operation = Create{body.read<protocol::CreateRequest>(), body.read<std::int64_t>(), true};
      },
      [&](Case<Opcode::remove>) { operation = body.read<Remove>(); },
      [&](Case<Opcode::check>) { operation = body.read<Check>(); },
      [&](Case<Opcode::set_data>) { operation = body.read<protocol::SetDataRequest>(); },
      [&](Case<Opcode::set_acl>) { operation = body.read<protocol::SetAclRequest>(); },
      [&](Case<Opcode::add_to_counter>) { operation = body.read<protocol::AddToCounterRequest>(); },
      // None of these is an operation on one node. Sequencer::decide() handles the first three.
      [](Case<Opcode::close_session, Opcode::multi, Opcode::reconfig, Opcode::error>) {});
  if (!body.ok()) {
    operation.reset();
  }
  return operation;
}

std::optional<std::vector<Operation>> read_multi(Reader& body) {
  std::vector<Operation> operations;
  while (operations.size() <= kMaxMultiOperations) {
    const auto header = body.read<protocol::MultiHeader>();
    if (header.done) {
      return body.ok() ? std::optional(std::move(operations)) : std::nullopt;
    }
    auto operation = read_operation(header.opcode, body);
    if (!operation || !may_be_in_multi(*operation)) {
      return std::nullopt;
    }
    operations.push_back(std::move(*operation));
  }
  return operations;  // The caller refuses this many operations, whatever follows.
}

}  // namespace covey::tree
