#include "core/base/check.hpp"

#include "core/base/text.hpp"

namespace covey {

void broken_invariant(const char* expectation, std::source_location where) {
  throw BrokenInvariant(
      text("broken invariant at {}:{}: {}", where.file_name(), where.line(), expectation));
}

}  // namespace covey
