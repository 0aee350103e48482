#include "core/admin/monitor/prometheus.hpp"

#include "core/base/text.hpp"

namespace covey::admin {

std::string prometheus_text(const std::vector<Metric>& metrics) {
  std::string lines;
  for (const Metric& metric : metrics) {
    // Prometheus wants a counter's name to end in _total, and no gauge's name to end in _count.
    // ZooKeeper's names that break those rules are marked untyped, which changes no query.
    const bool is_counter = metric.type == "counter";
    const bool needs_total =
        is_counter && metric.name.starts_with("covey_") && !metric.name.ends_with("_total");
    const std::string name = metric.name + (needs_total ? "_total" : "");
    const bool breaks_rules = is_counter ? !name.ends_with("_total") : name.ends_with("_count");
    lines += text("# HELP {0} {1}\n# TYPE {0} {2}\n", name, metric.help,
                  breaks_rules ? "untyped" : metric.type);
    for (const auto& [value, labels, suffix] : metric.samples) {
      lines += text("{}{}{} {}\n", name, suffix, labels.empty() ? "" : '{' + labels + '}', value);
    }
  }
  return lines;
}

}  // namespace covey::admin
