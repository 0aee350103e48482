#include "core/base/parse.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

namespace covey {

std::string_view trimmed(std::string_view subject) {
  constexpr std::string_view kSpace = " \t\n\v\f\r";
  subject.remove_prefix(std::min(subject.find_first_not_of(kSpace), subject.size()));
  return subject.substr(0, subject.find_last_not_of(kSpace) + 1);
}

std::string lower_case(std::string_view subject) {
  return boost::algorithm::to_lower_copy(std::string(subject), std::locale::classic());
}

std::vector<std::string_view> split(std::string_view subject, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != std::string_view::npos;) {
    end = subject.find(separator);
    parts.push_back(trimmed(subject.substr(0, end)));
    subject.remove_prefix(end == std::string_view::npos ? 0 : end + 1);
  }
  return parts;
}

}  // namespace covey
