#include "core/admin/monitor/prometheus.hpp"

#include <numeric>

#include "core/admin/monitor/metrics.hpp"
#include "core/base/text.hpp"
#include "core/base/version.hpp"

namespace covey::admin {
namespace {

using server::Histogram;

class Exposition {
 public:
  // The samples that follow belong to it.
  void family(std::string_view name, std::string_view type, std::string_view meaning) {
    name_ = name;
    text_ += text("# HELP {0} {1}\n# TYPE {0} {2}\n", name, meaning, type);
  }

  void sample(auto value, std::string_view labels = {}, std::string_view suffix = {}) {
    text_ += labels.empty() ? text("{}{} {}\n", name_, suffix, value)
                            : text("{}{}{{{}}} {}\n", name_, suffix, labels, value);
  }

  void gauge(std::string_view name, auto value, std::string_view help) {
    family(name, "gauge", help);
    sample(value);
  }

  void buckets(const Histogram& histogram, std::string_view labels = {}) {
    std::uint64_t count = 0;
    for (std::size_t bucket = 0; bucket < Histogram::kBuckets; ++bucket) {
      count += histogram.counts.at(bucket);
      const std::string bound = bucket + 1 < Histogram::kBuckets
                                    ? text("{:.6f}", in_seconds(Histogram::upper_bound(bucket)))
                                    : "+Inf";
      sample(count, text(R"({}{}le="{}")", labels, labels.empty() ? "" : ",", bound), "_bucket");
    }
    sample(in_seconds(histogram.total), labels, "_sum");
    sample(count, labels, "_count");
  }

  [[nodiscard]] const std::string& str() const { return text_; }

 private:
  std::string name_;
  std::string text_;
};

// Prometheus wants _total on counters and _count on no gauge. Those of ZooKeeper's names that break
// its rules go without a type, which changes no query.
void add(Exposition& out, const Metric& fact) {
  if (!fact.is_counter && !fact.name.ends_with("_count")) {
    out.family(fact.name, "gauge", fact.help);
  } else if (fact.name.starts_with(kCoveyPrefix)) {
    out.family(text("{}_total", fact.name), "counter", fact.help);
  } else {
    out.family(fact.name, "untyped", fact.help);
  }
  out.sample(fact.value);
}

void add_times(Exposition& out, const server::Metrics& metrics) {
  out.family("covey_request_duration_seconds", "histogram",
             "From a request's arrival to its answer.");
  out.buckets(metrics.read_latency, R"(kind="read")");
  out.buckets(metrics.write_latency, R"(kind="write")");
  out.family("covey_log_sync_duration_seconds", "histogram", "Writing and syncing the log.");
  out.buckets(metrics.log_sync);
  out.family("covey_election_duration_seconds", "histogram",
             "Each stretch that this server spent without a leader.");
  out.buckets(metrics.election);

  for (const auto& [name, histogram] : NamedValues<const Histogram*>{
           {"readlatency", &metrics.read_latency},
           {"updatelatency", &metrics.write_latency},
           {"fsynctime", &metrics.log_sync},
           {"election_time", &metrics.election},
       }) {
    out.family(name, "summary", "ZooKeeper's name for one of the histograms above, in ms.");
    out.sample(1000 * in_seconds(histogram->total), {}, "_sum");
    out.sample(std::reduce(histogram->counts.begin(), histogram->counts.end()), {}, "_count");
  }
}

void add_refusals(Exposition& out, const server::Refusals& refusals) {
  const auto& [connections, large_requests, watches, slow_clients] = refusals;
  out.family("covey_refusals_total", "counter", "Times that a limit was enforced on a client.");
  out.sample(connections, R"(limit="connections")");
  out.sample(large_requests, R"(limit="request_size")");
  out.sample(watches, R"(limit="watches")");
  out.sample(slow_clients, R"(limit="slow_client")");
}

void add_peers(Exposition& out, const std::vector<server::PeerReport>& peers) {
  const auto label = [](const server::PeerReport& peer) {
    return text(R"(peer="{}")", raw(peer.id));
  };
  out.family("covey_peer_linked", "gauge", "1 if this server has a connection to that one.");
  for (const server::PeerReport& peer : peers) {
    out.sample(peer.connected ? 1 : 0, label(peer));
  }
  out.family("covey_peer_lag_transactions", "gauge",
             "On the leader: transactions of its epoch that are not on that server's disk.");
  for (const server::PeerReport& peer : peers) {
    if (peer.lag) {
      out.sample(*peer.lag, label(peer));
    }
  }
}

void add_extremes(Exposition& out, const ServerInfo& info,
                  const std::optional<ScanResult>& findings) {
  const auto watched = info.most_watched(1);
  out.gauge("covey_most_watchers", watched.empty() ? 0 : watched.front().watchers,
            "The most connections to this server that watch any one path.");
  if (findings) {
    out.gauge("covey_largest_znode_bytes", findings->largest.highest(),
              "The most data in any one znode.");
    out.gauge("covey_most_children", findings->widest.highest(),
              "The most children of any one znode.");
    out.gauge("covey_highest_sequence_number", findings->sequences.highest(),
              "The highest next sequence number of any znode. They end at 2147483647.");
  }
}

void add_machine(Exposition& out, const ServerInfo& info) {
  const DiskSpace data = info.disk_space(info.config().data_directory);
  const DiskSpace log = info.disk_space(info.config().log_directory);
  out.family("covey_disk_free_bytes", "gauge", "The space left on a directory's file system.");
  out.sample(data.free_bytes, R"(directory="data")");
  out.sample(log.free_bytes, R"(directory="log")");
  out.family("covey_disk_size_bytes", "gauge", "The size of a directory's file system.");
  out.sample(data.size_bytes, R"(directory="data")");
  out.sample(log.size_bytes, R"(directory="log")");

  const ProcessUsage usage = info.usage();
  out.family("process_cpu_seconds_total", "counter", "Processor time used, by all threads.");
  out.sample(in_seconds(usage.processor_time));
  out.gauge("process_resident_memory_bytes", usage.resident_bytes, "Memory in use.");
}

}  // namespace

std::string prometheus_text(const ServerInfo& info, const std::optional<ScanResult>& findings) {
  const server::Report report = info.report();
  Exposition out;
  out.family("covey_server_info", "gauge", "Always 1. Its labels say which server this is.");
  out.sample(1, text(R"(server_id="{}",cluster_id="{:016x}",version="{}")",
                     raw(info.config().options.id), raw(report.cluster), covey_version()));
  for (const Metric& fact : metrics_for_mntr(info, report)) {
    add(out, fact);
  }
  add_times(out, info.metrics());
  add_refusals(out, info.metrics().refusals);
  add_peers(out, info.peers());
  add_extremes(out, info, findings);
  add_machine(out, info);
  return out.str();
}

}  // namespace covey::admin
