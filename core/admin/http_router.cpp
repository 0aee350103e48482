#include "core/admin/http_router.hpp"

#include "core/admin/monitor/admin_commands.hpp"
#include "core/admin/monitor/metrics.hpp"
#include "core/admin/monitor/outliers.hpp"
#include "core/admin/monitor/prometheus.hpp"
#include "core/admin/ui/browser.hpp"
#include "core/admin/ui/locks.hpp"
#include "core/admin/ui/overview.hpp"
#include "core/admin/ui/page_files.hpp"
#include "core/admin/ui/services.hpp"
#include "core/base/parse.hpp"

namespace covey::admin {
namespace {

// A web site can point its own name at 127.0.0.1, and its scripts could then read our answers. Its
// name is still in the Host header, which a browser always sends. A tunnel may use any port.
bool names_loopback(std::string_view host) {
  const std::string_view name =
      host.starts_with('[') ? host.substr(1, host.find(']') - 1) : host.substr(0, host.find(':'));
  return host.empty() || config::is_loopback(lower_case(name));
}

// Empty for the list of commands, and nothing for a path that is elsewhere.
std::optional<std::string_view> command_in(std::string_view path, std::string_view command_url) {
  if (path == command_url) {
    return "";
  }
  if (path.starts_with(command_url) && path[command_url.size()] == '/') {
    return path.substr(command_url.size() + 1);
  }
  return std::nullopt;
}

std::string_view type_of(std::string_view file) {
  if (file.ends_with(".html")) {
    return "text/html; charset=utf-8";
  }
  if (file.ends_with(".css")) {
    return "text/css; charset=utf-8";
  }
  return file.ends_with(".js") ? "text/javascript; charset=utf-8" : "image/svg+xml";
}

HttpResponse readiness(const server::Report& report) {
  return has_leader(report)
             ? HttpResponse::line(HttpStatus::ok, "ok")
             : HttpResponse::line(HttpStatus::unavailable, "This server has no leader.");
}

}  // namespace

HttpResponse HttpRouter::answer(const HttpRequest& request, ListenerKind listener) {
  if (listener.on_loopback && !names_loopback(request.host)) {
    return HttpResponse::line(
        HttpStatus::misdirected,
        "This port is on loopback, and answers only to localhost or its address.");
  }
  const bool is_reading = request.method == "GET" || request.method == "HEAD";
  if (auto found = is_reading ? answer_monitor(request.path()) : std::nullopt) {
    return *std::move(found);
  }
  if (!listener.metrics_only) {
    if (auto found = is_reading ? answer_page(request) : std::nullopt) {
      return *std::move(found);
    }
    const auto command = command_in(request.path(), info_.config().http.command_url);
    if (command && (is_reading || request.method == "POST")) {
      return answer_admin_command(*command, request.authorization, info_, scanner_);
    }
  }
  return is_reading
             ? HttpResponse::line(HttpStatus::not_found, "There is nothing here. Try /metrics.")
             : HttpResponse::line(HttpStatus::method_not_allowed, "Use GET.");
}

std::optional<HttpResponse> HttpRouter::answer_monitor(std::string_view path) {
  if (path == "/livez") {
    return HttpResponse::line(HttpStatus::ok, "ok");
  }
  if (path == "/readyz") {
    return readiness(info_.report());
  }
  if (path == "/metrics") {
    scanner_.refresh(info_.tree(), info_.uptime());
    return HttpResponse{HttpStatus::ok, kPrometheusContentType,
                        prometheus_text(info_, scanner_.result())};
  }
  return std::nullopt;
}

std::optional<HttpResponse> HttpRouter::answer_page(const HttpRequest& request) {
  const std::string_view path = request.path();
  if (path == "/api/status") {
    return HttpResponse::json(HttpStatus::ok, overview_of(info_, history_));
  }
  if (path == "/api/node" || path == "/api/survey") {
    return describe_tree(request);
  }
  for (const auto& [name, content] : page_files()) {
    if (name == (path == "/" ? "/index.html" : path)) {
      return HttpResponse{HttpStatus::ok, type_of(name), std::string(content)};
    }
  }
  return std::nullopt;
}

HttpResponse HttpRouter::describe_tree(const HttpRequest& request) {
  if (const auto reason = why_znodes_are_hidden(info_.config(), info_.report().mode)) {
    return HttpResponse::error(HttpStatus::forbidden, *reason);
  }
  const AclFilteredView view(info_.tree(), info_.config().options.access, Caller::anonymous);
  if (request.path() == "/api/node") {
    return describe_node(request, view);
  }
  scanner_.refresh(info_.tree(), info_.uptime());
  const std::optional<ScanResult>& findings = scanner_.result();
  if (!findings) {
    return HttpResponse::error(HttpStatus::unavailable, "Looking through the tree…");
  }
  Json survey = Json::object({{"locks", describe_locks(findings->locks, view)},
                              {"services", describe_services(findings->services, view)}});
  add_outliers(survey, info_, *findings, Caller::anonymous);
  return HttpResponse::json(HttpStatus::ok, survey);
}

}  // namespace covey::admin
