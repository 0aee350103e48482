#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "core/base/codec.hpp"
#include "core/protocol/records.hpp"

namespace covey::tree {

struct Create {
  protocol::CreateRequest request;
  std::optional<std::int64_t> ttl_ms;
  bool reply_with_stat;
};

struct Remove {
  protocol::VersionedPathRequest request;
};

struct Check {
  protocol::VersionedPathRequest request;
};

// A client's write to one node, alone or as a step of a multi.
using Operation = std::variant<Create, Remove, protocol::SetDataRequest, protocol::SetAclRequest,
                               Check, protocol::AddToCounterRequest>;

// Returns nothing if the body is malformed, or if the opcode is not an Operation's.
std::optional<Operation> read_operation(protocol::Opcode opcode, Reader& body);
std::optional<std::vector<Operation>> read_multi(Reader& body);

}  // namespace covey::tree
