#include "core/admin/http.hpp"

#include <cstdint>

#include "core/base/parse.hpp"

namespace covey::admin {
namespace {

// Only this server's own files run or load, and no script can turn a string into markup.
constexpr std::string_view kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

std::optional<std::string> decoded(std::string_view value) {
  std::string bytes;
  for (std::size_t at = 0; at < value.size(); ++at) {
    if (value[at] != '%') {
      bytes += value[at] == '+' ? ' ' : value[at];
      continue;
    }
    const std::string_view digits = value.substr(at + 1, 2);
    const auto byte = parse_number<std::uint8_t>(digits, 16);
    if (!byte || digits.size() != 2) {
      return std::nullopt;
    }
    bytes += static_cast<char>(*byte);
    at += 2;
  }
  return bytes;
}

}  // namespace

std::optional<std::string> HttpRequest::parameter(std::string_view name) const {
  const std::size_t mark = target.find('?');
  if (mark == std::string_view::npos) {
    return std::nullopt;
  }
  const std::string prefix = std::string(name) + '=';
  for (const std::string_view pair : split(target.substr(mark + 1), '&')) {
    if (pair.starts_with(prefix)) {
      return decoded(pair.substr(prefix.size()));
    }
  }
  return std::nullopt;
}

HttpResponse HttpResponse::line(HttpStatus status, std::string_view line) {
  return {status, "text/plain; charset=utf-8", std::string(line) + '\n'};
}

HttpResponse HttpResponse::json(HttpStatus status, const Json& value) {
  return {status, "application/json", value.str() + '\n'};
}

HttpResponse HttpResponse::error(HttpStatus status, std::string_view message) {
  return json(status, Json::object({{"error", message}}));
}

std::vector<std::pair<std::string_view, std::string_view>> HttpResponse::headers() const {
  std::vector<std::pair<std::string_view, std::string_view>> headers{
      {"Content-Type", content_type},
      {"Cache-Control", "no-store"},
      {"Content-Security-Policy", kContentPolicy},
      {"Cross-Origin-Resource-Policy", "same-origin"},
      {"X-Content-Type-Options", "nosniff"},
  };
  if (status == HttpStatus::method_not_allowed) {
    headers.emplace_back("Allow", "GET, HEAD");
  }
  return headers;
}

}  // namespace covey::admin
