#include "core/config/properties.hpp"

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <cerrno>
#include <charconv>
#include <system_error>

#include "core/base/limits.hpp"
#include "core/base/parse.hpp"
#include "core/base/text.hpp"

namespace covey::config {
namespace {

constexpr std::size_t kLargestFile = kMiB;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kSpace = " \t\f\r\n";
constexpr std::string_view kKeyEnd = "=: \t\f";
constexpr std::string_view kEscapeLetters = "tnrf";
constexpr std::string_view kEscapedCharacters = "\t\n\r\f";

std::string_view take_line(std::string_view& rest) {
  const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
  rest.remove_prefix(line.size());
  rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest.size()));
  return trimmed(line);
}

bool is_continued(std::string_view line) {
  const std::size_t final_backslashes = line.size() - (line.find_last_not_of('\\') + 1);
  return final_backslashes % 2 == 1;
}

std::string take_unicode_escape(std::string_view& rest, const std::string& origin) {
  const std::string_view digits = rest.substr(0, 4);
  std::uint16_t code = 0;
  const char* const end = std::from_chars(digits.begin(), digits.end(), code, 16).ptr;
  if (end - digits.begin() != 4 || code == 0 || (code >= 0xD800 && code <= 0xDFFF)) {
    throw ConfigError(
        text("{}: a \\u escape is not a character. Write the character itself, or \\\\ for a "
             "backslash.",
             origin));
  }
  rest.remove_prefix(4);
  return boost::locale::conv::utf_to_utf<char>(std::u32string{code});
}

// Takes the text up to the first unescaped character of `stops`, and decodes its escapes.
std::string take_unescaped(std::string_view& rest, std::string_view stops,
                           const std::string& origin) {
  std::string result;
  while (!rest.empty() && stops.find(rest.front()) == std::string_view::npos) {
    const bool escaped = rest.front() == '\\' && rest.size() > 1;
    const char character = rest[escaped ? 1 : 0];
    rest.remove_prefix(escaped ? 2 : 1);
    const std::size_t letter = escaped ? kEscapeLetters.find(character) : std::string_view::npos;
    if (escaped && character == 'u') {
      result += take_unicode_escape(rest, origin);
    } else {
      result += letter == std::string_view::npos ? character : kEscapedCharacters[letter];
    }
  }
  return result;
}

Property parse_line(std::string_view line, const std::string& origin) {
  const std::string key = take_unescaped(line, kKeyEnd, origin);
  line = trimmed(line);
  if (line.starts_with('=') || line.starts_with(':')) {
    line.remove_prefix(1);
  }
  return {key, std::string(trimmed(take_unescaped(line, {}, origin))), origin};
}

std::string escaped(std::string_view plain, std::string_view special) {
  std::string result;
  for (const char character : plain) {
    if (const std::size_t index = kEscapedCharacters.find(character);
        index != std::string_view::npos) {
      result += {'\\', kEscapeLetters[index]};
    } else if (special.find(character) != std::string_view::npos) {
      result += {'\\', character};
    } else {
      result += character;
    }
  }
  return result;
}

}  // namespace

std::string read_file(ReadFile read, const std::string& path, std::string_view role) {
  std::optional<std::string> content = read(path, kLargestFile);
  if (!content) {
    const std::string cause = std::generic_category().message(errno);
    throw ConfigError(text("cannot read {} {}: {}.", role, printable(path), cause));
  }
  if (content->size() > kLargestFile) {
    throw ConfigError(text("{} {} is over 1 MiB. Is it the right file?", role, printable(path)));
  }
  return *std::move(content);
}

std::string read_text_file(ReadFile read, const std::string& path, std::string_view role) {
  const std::string content = read_file(read, path, role);
  if (content.find('\0') != std::string::npos) {
    throw ConfigError(
        text("{} {} is UTF-16 or not text. Save it as UTF-8.", role, printable(path)));
  }
  return content.substr(content.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

std::vector<Property> parse_properties(std::string_view content, std::string_view file_name) {
  std::vector<Property> properties;
  for (std::size_t number = 1; !content.empty(); ++number) {
    std::string line(take_line(content));
    if (line.empty() || line.starts_with('#') || line.starts_with('!')) {
      continue;
    }
    const std::string origin = text("{}:{}", file_name, number);
    for (; is_continued(line); ++number) {
      line.pop_back();
      line += take_line(content);
    }
    properties.push_back(parse_line(line, origin));
  }
  return properties;
}

std::string property_line(const Setting& setting) {
  return text("{}={}\n", escaped(trimmed(setting.key), "\\=: #!"),
              escaped(trimmed(setting.value), "\\"));
}

}  // namespace covey::config
