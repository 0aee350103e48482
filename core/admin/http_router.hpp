#pragma once

#include "core/admin/http.hpp"
#include "core/admin/monitor/tree_scanner.hpp"
#include "core/admin/server_info.hpp"
#include "core/admin/ui/chart_history.hpp"

namespace covey::admin {

// The port that a request came to.
struct ListenerKind {
  bool metrics_only = false;  // And the two probes.
  bool on_loopback = true;
};

// Everything that a server offers over HTTP. No call does more than a bounded amount of work on the
// tree. Make them between the replica's turns.
class HttpRouter {
 public:
  explicit HttpRouter(ServerInfo& info) : info_(info) {}

  HttpResponse answer(const HttpRequest& request, ListenerKind listener);

  // An answer may begin a survey of the tree, which the driver then advances until it ends.
  [[nodiscard]] bool is_scanning() const { return scanner_.is_scanning(); }
  void advance_scan() { scanner_.advance(info_.tree()); }

  // Every History::kInterval.
  void take_sample() { history_.sample(info_); }

 private:
  std::optional<HttpResponse> answer_monitor(std::string_view path);
  std::optional<HttpResponse> answer_page(const HttpRequest& request);
  [[nodiscard]] HttpResponse describe_tree(const HttpRequest& request);

  ServerInfo& info_;
  TreeScanner scanner_;
  ChartHistory history_;
};

}  // namespace covey::admin
