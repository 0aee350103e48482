#include "core/admin/site.hpp"

#include "core/admin/browser.hpp"
#include "core/admin/commands.hpp"
#include "core/admin/facts.hpp"
#include "core/admin/locks.hpp"
#include "core/admin/metrics.hpp"
#include "core/admin/outliers.hpp"
#include "core/admin/overview.hpp"
#include "core/admin/page_files.hpp"
#include "core/admin/services.hpp"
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

Response readiness(const server::Report& report) {
  return has_leader(report) ? Response::line(Status::ok, "ok")
                            : Response::line(Status::unavailable, "This server has no leader.");
}

}  // namespace

Response Site::answer(const Request& request, Door door) {
  if (door.is_on_loopback && !names_loopback(request.host)) {
    return Response::line(
        Status::misdirected,
        "This port is on loopback, and answers only to localhost or its address.");
  }
  const bool is_reading = request.method == "GET" || request.method == "HEAD";
  if (auto found = is_reading ? answer_monitor(request.path()) : std::nullopt) {
    return *std::move(found);
  }
  if (!door.has_only_metrics) {
    if (auto found = is_reading ? answer_page(request) : std::nullopt) {
      return *std::move(found);
    }
    const auto command = command_in(request.path(), subject_.config().http.command_url);
    if (command && (is_reading || request.method == "POST")) {
      return answer_command(*command, request.authorization, subject_, survey_);
    }
  }
  return is_reading ? Response::line(Status::not_found, "There is nothing here. Try /metrics.")
                    : Response::line(Status::method_not_allowed, "Use GET.");
}

std::optional<Response> Site::answer_monitor(std::string_view path) {
  if (path == "/livez") {
    return Response::line(Status::ok, "ok");
  }
  if (path == "/readyz") {
    return readiness(subject_.report());
  }
  if (path == "/metrics") {
    survey_.refresh(subject_.tree(), subject_.uptime());
    return Response{Status::ok, kMetricsType, metrics_of(subject_, survey_.findings())};
  }
  return std::nullopt;
}

std::optional<Response> Site::answer_page(const Request& request) {
  const std::string_view path = request.path();
  if (path == "/api/status") {
    return Response::json(Status::ok, overview_of(subject_, history_));
  }
  if (path == "/api/node" || path == "/api/survey") {
    return describe_tree(request);
  }
  for (const auto& [name, content] : page_files()) {
    if (name == (path == "/" ? "/index.html" : path)) {
      return Response{Status::ok, type_of(name), std::string(content)};
    }
  }
  return std::nullopt;
}

Response Site::describe_tree(const Request& request) {
  if (const auto reason = why_tree_is_closed(subject_.config(), subject_.report().mode)) {
    return Response::error(Status::forbidden, *reason);
  }
  const Sight sight(subject_.tree(), subject_.config().options.access, Caller::anonymous);
  if (request.path() == "/api/node") {
    return browse(request, sight);
  }
  survey_.refresh(subject_.tree(), subject_.uptime());
  const std::optional<Findings>& findings = survey_.findings();
  if (!findings) {
    return Response::error(Status::unavailable, "Looking through the tree…");
  }
  Json survey = Json::object({{"locks", describe_locks(findings->locks, sight)},
                              {"services", describe_services(findings->services, sight)}});
  add_outliers(survey, subject_, *findings, Caller::anonymous);
  return Response::json(Status::ok, survey);
}

}  // namespace covey::admin
