#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "core/wire/codec.hpp"
#include "core/wire/records.hpp"

namespace covey::tree {

struct Create {
  wire::CreateRequest request;
  std::optional<std::int64_t> ttl_ms;
  bool reply_with_stat;
};

struct Remove {
  wire::VersionedPathRequest request;
};

struct Check {
  wire::VersionedPathRequest request;
};

// One step of a client's write.
using Operation = std::variant<Create, Remove, wire::SetDataRequest, wire::SetAclRequest, Check>;

// Nothing if the body is malformed, or the opcode is not an Operation's.
std::optional<Operation> read_operation(wire::Opcode opcode, wire::Reader& body);
std::optional<std::vector<Operation>> read_multi(wire::Reader& body);

}  // namespace covey::tree
