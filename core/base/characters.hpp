#pragma once

#include <boost/locale/utf.hpp>
#include <string_view>

namespace covey {

inline constexpr char32_t kNotUtf8 = 0xFFFF'FFFF;

// Calls `visit(code, bytes)` for each character, and with kNotUtf8 for each stray byte.
template <typename Visit>
void for_each_character(std::string_view bytes, Visit visit) {
  namespace utf = boost::locale::utf;
  while (!bytes.empty()) {
    const char* end = bytes.begin();
    const utf::code_point code = utf::utf_traits<char>::decode(end, bytes.end());
    const bool valid = code != utf::illegal && code != utf::incomplete;
    const std::string_view character = bytes.substr(0, valid ? end - bytes.begin() : 1);
    visit(valid ? char32_t{code} : kNotUtf8, character);
    bytes.remove_prefix(character.size());
  }
}

// Whether a terminal may act on the character: a control, or a mark that reorders a line.
constexpr bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace covey
