#pragma once

// HTTP as the content sees it: no sockets, and no bodies in requests.

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/admin/json.hpp"

namespace covey::admin {

// These are all the headers that are read, so none that claims an address can gain anything.
struct HttpRequest {
  std::string_view method = "GET";
  std::string_view target;
  std::string_view host;
  std::string_view authorization;

  [[nodiscard]] std::string_view path() const { return target.substr(0, target.find('?')); }
  // Decoded. Nothing if it is missing or badly encoded.
  [[nodiscard]] std::optional<std::string> parameter(std::string_view name) const;
};

enum class HttpStatus : unsigned {
  ok = 200,
  bad_request = 400,
  unauthorized = 401,
  forbidden = 403,
  not_found = 404,
  method_not_allowed = 405,
  misdirected = 421,
  headers_too_large = 431,
  not_implemented = 501,
  unavailable = 503,
};

struct HttpResponse {
  HttpStatus status;
  std::string_view content_type;
  std::string body;

  static HttpResponse line(HttpStatus status, std::string_view line);
  static HttpResponse json(HttpStatus status, const Json& value);
  static HttpResponse error(HttpStatus status, std::string_view message);  // For the page to show.

  [[nodiscard]] std::vector<std::pair<std::string_view, std::string_view>> headers() const;
};

}  // namespace covey::admin
