#include "core/tree/operation.hpp"

#include <utility>

#include "core/base/limits.hpp"

namespace covey::tree {
namespace {

using protocol::Opcode;

Operation read_fields(Opcode opcode, Reader& body) {
  switch (opcode) {
    case Opcode::create:
    case Opcode::create2:
    case Opcode::create_container:
      return Create{body.read<protocol::CreateRequest>(), std::nullopt, opcode != Opcode::create};
    case Opcode::create_ttl:
      return Create{body.read<protocol::CreateRequest>(), body.read<std::int64_t>(), true};
    case Opcode::remove: return Remove{body.read<protocol::VersionedPathRequest>()};
    case Opcode::check: return Check{body.read<protocol::VersionedPathRequest>()};
    case Opcode::set_data: return body.read<protocol::SetDataRequest>();
    case Opcode::set_acl: return body.read<protocol::SetAclRequest>();
    default: body.fail(); return {};
  }
}

bool may_be_in_multi(const Operation& operation) {
  if (const auto* create = std::get_if<Create>(&operation)) {
    return protocol::is_known(create->request.mode);
  }
  return !std::holds_alternative<protocol::SetAclRequest>(operation);
}

}  // namespace

std::optional<Operation> read_operation(Opcode opcode, Reader& body) {
  Operation operation = read_fields(opcode, body);
  return body.ok() ? std::optional(std::move(operation)) : std::nullopt;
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
  return operations;  // Too many already, whatever follows.
}

}  // namespace covey::tree
