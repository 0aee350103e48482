#include "core/protocol/path.hpp"

#include <boost/locale/utf.hpp>

#include "core/base/limits.hpp"

namespace covey::protocol {
namespace {

// ZooKeeper tests UTF-16 units, so its ban on surrogates covers everything above U+FFFF.
// Invalid UTF-8 decodes to a value up there too.
bool is_allowed(boost::locale::utf::code_point code) {
  return (code >= 0x20 && code < 0x7F) || (code >= 0xA0 && code < 0xD800) ||
         (code >= 0xF900 && code < 0xFFF0);
}

// The loop has no early exit, so that the compiler can test many bytes at once.
bool is_printable_ascii(std::string_view text) {
  unsigned char others = 0;
  for (const char byte : text) {
    others |= static_cast<unsigned char>(byte < ' ' || byte > '~');
  }
  return others == 0;
}

}  // namespace

std::optional<std::string_view> path_problem(std::string_view path) {
  if (!path.starts_with('/')) {
    return "must start with /";
  }
  if (path == "/") {
    return std::nullopt;
  }
  if (path.ends_with('/')) {
    return "must not end with /";
  }
  static_assert(kMaxPathBytes == 65'536 && kMaxPathDepth == 1000, "the messages state the limits");
  if (path.size() > kMaxPathBytes) {
    return "must be at most 65,536 bytes long";
  }
  std::size_t depth = 0;
  for (std::string_view rest = path; !rest.empty();) {
    const std::string_view name = rest.substr(1, rest.find('/', 1) - 1);
    if (name.empty()) {
      return "must not hold an empty name (//)";
    }
    if (name == "." || name == "..") {
      return "must not hold the names . or ..";
    }
    if (++depth > kMaxPathDepth) {
      return "must be at most 1,000 names deep";
    }
    rest.remove_prefix(1 + name.size());
  }
  if (is_printable_ascii(path)) {
    return std::nullopt;
  }
  for (const auto* next = path.begin(); next != path.end();) {
    if (!is_allowed(boost::locale::utf::utf_traits<char>::decode(next, path.end()))) {
      return "must be UTF-8 without control, private-use or above-U+FFEF characters";
    }
  }
  return std::nullopt;
}

}  // namespace covey::protocol
