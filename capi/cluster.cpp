#include <span>
#include <utility>
#include <vector>

#include "capi/options.hpp"
#include "capi/server_errors.hpp"
#include "core/launcher/local_cluster.hpp"

namespace covey::capi {
namespace {

// The object behind a covey_cluster. It keeps the strings that the getters return, indexed by
// server number. Index 0 is COVEY_ALL_SERVERS.
struct Cluster : launcher::LocalCluster {
  explicit Cluster(launcher::ClusterOptions options) : LocalCluster(std::move(options)) {
    addresses.push_back(address());
    directories.emplace_back();
    for (ServerId server{1}; raw(server) <= size(); server = successor(server)) {
      all_servers.push_back(server);
      addresses.push_back(address(server));
      directories.push_back(data_directory(server));
    }
  }

  void await(std::int32_t server, std::int64_t timeout_ms) {
    const Duration timeout = timeout_of(timeout_ms);
    require_in_time(server == COVEY_ALL_SERVERS
                        ? wait_until_serving(timeout)
                        : wait_until_serving(static_cast<ServerId>(server), timeout),
                    "a server has not caught up with a leader");
  }

  std::vector<ServerId> all_servers;
  std::vector<std::string> addresses;
  std::vector<std::string> directories;
};

launcher::ClusterOptions cluster_options(covey_options given) {
  launcher::ClusterOptions options{.executable = "covey", .settings = std::move(given.settings)};
  OptionReader reader(given);
  reader.read("executable", options.executable);
  reader.read("servers", options.servers);
  reader.read("observers", options.observers);
  reader.read("directory", options.directory);
  reader.reject_unread();
  return options;
}

template <typename Id, typename Number>
std::vector<Id> ids_of(const Number* numbers, std::size_t count) {
  require(numbers != nullptr || count == 0, "a pointer is NULL");
  std::vector<Id> ids;
  for (const Number number : std::span(numbers, count)) {
    ids.push_back(static_cast<Id>(number));
  }
  return ids;
}

}  // namespace

template <>
struct ObjectOf<covey_cluster> : std::type_identity<Cluster> {};

namespace {

// Works as guarded_server_call() does, for a call that covey_cluster_stop may interrupt. That gives
// COVEY_CLOSED, because no server has failed.
template <typename Body>
covey_status guarded_cluster_call(covey_cluster* cluster, covey_text** out_message,
                                  Body body) noexcept {
  const covey_status status = guarded_server_call(out_message, body);
  return status == COVEY_SERVER_FAILED && !find(cluster) ? COVEY_CLOSED : status;
}

}  // namespace
}  // namespace covey::capi

using capi::guarded_server_call;
using capi::timeout_of;
using capi::use;
using covey::ServerId;
using covey::SessionId;

covey_status covey_cluster_start(const covey_options* options, int64_t timeout_ms,
                                 covey_cluster** out_cluster, covey_text** out_message) {
  return guarded_server_call(out_message, [&] {
    auto& out = capi::cleared(out_cluster);
    auto cluster = std::make_shared<capi::Cluster>(capi::cluster_options(capi::copy_of(options)));
    if (!capi::has_passed(timeout_ms)) {
      cluster->await(COVEY_ALL_SERVERS, timeout_ms);
    }
    out = capi::publish<covey_cluster>(std::move(cluster));
  });
}

void covey_cluster_stop(covey_cluster* cluster) {
  capi::release(cluster, &capi::Cluster::stop);
}

int32_t covey_cluster_size(covey_cluster* cluster) {
  const auto found = capi::find(cluster);
  return found ? static_cast<int32_t>(found->size()) : 0;
}

const char* covey_cluster_address(covey_cluster* cluster, int32_t server) {
  const auto found = capi::find(cluster);
  const auto* all = capi::field(found.get(), &capi::Cluster::addresses);
  return capi::c_string(capi::element(all, static_cast<size_t>(server)));
}

const char* covey_cluster_data_directory(covey_cluster* cluster, int32_t server) {
  const auto found = capi::find(cluster);
  const auto* all = capi::field(found.get(), &capi::Cluster::directories);
  return server > 0 ? capi::c_string(capi::element(all, static_cast<size_t>(server))) : nullptr;
}

int32_t covey_cluster_pid(covey_cluster* cluster, int32_t server) {
  int32_t pid = 0;
  capi::guarded([&] { pid = use(cluster)->pid(static_cast<ServerId>(server)); });
  return pid;
}

covey_status covey_cluster_log(covey_cluster* cluster, int32_t server, covey_text** out_log) {
  return guarded_server_call(nullptr, [&] {
    auto& out = capi::cleared(out_log);
    out = new covey_text{use(cluster)->log(static_cast<ServerId>(server))};
  });
}

covey_status covey_cluster_wait(covey_cluster* cluster, int32_t server, int64_t timeout_ms,
                                covey_text** out_message) {
  return capi::guarded_cluster_call(cluster, out_message,
                                    [&] { use(cluster)->await(server, timeout_ms); });
}

covey_status covey_cluster_leader(covey_cluster* cluster, int64_t timeout_ms, int32_t* out_server,
                                  covey_text** out_message) {
  return capi::guarded_cluster_call(cluster, out_message, [&] {
    auto& out = capi::cleared(out_server);
    const auto leader = use(cluster)->leader(timeout_of(timeout_ms));
    capi::require_in_time(leader.has_value(), "no quorum has confirmed a leader");
    out = static_cast<int32_t>(*leader);
  });
}

covey_status covey_cluster_kill(covey_cluster* cluster, int32_t server, covey_text** out_message) {
  return capi::guarded_cluster_call(cluster, out_message, [&] {
    const auto found = use(cluster);
    found->kill(server == COVEY_ALL_SERVERS ? found->all_servers
                                            : capi::ids_of<ServerId>(&server, 1));
  });
}

covey_status covey_cluster_restart(covey_cluster* cluster, int32_t server, int64_t timeout_ms,
                                   covey_text** out_message) {
  return capi::guarded_cluster_call(cluster, out_message, [&] {
    const auto found = use(cluster);
    found->restart(static_cast<ServerId>(server));
    if (!capi::has_passed(timeout_ms)) {
      found->await(server, timeout_ms);
    }
  });
}

covey_status covey_cluster_pause(covey_cluster* cluster, int32_t server, covey_text** out_message) {
  return capi::guarded_cluster_call(cluster, out_message,
                                    [&] { use(cluster)->pause(static_cast<ServerId>(server)); });
}

covey_status covey_cluster_resume(covey_cluster* cluster, int32_t server,
                                  covey_text** out_message) {
  return capi::guarded_cluster_call(cluster, out_message,
                                    [&] { use(cluster)->resume(static_cast<ServerId>(server)); });
}

covey_status covey_cluster_partition(covey_cluster* cluster, const int32_t* servers,
                                     size_t server_count, const int64_t* sessions,
                                     size_t session_count, int64_t* out_partition,
                                     covey_text** out_message) {
  return capi::guarded_cluster_call(cluster, out_message, [&] {
    const auto made = use(cluster)->partition(capi::ids_of<ServerId>(servers, server_count),
                                              capi::ids_of<SessionId>(sessions, session_count));
    if (out_partition != nullptr) {
      *out_partition = static_cast<int64_t>(made);
    }
  });
}

covey_status covey_cluster_heal(covey_cluster* cluster, int64_t partition,
                                covey_text** out_message) {
  return capi::guarded_cluster_call(cluster, out_message, [&] {
    const auto found = use(cluster);
    partition == 0 ? found->heal()
                   : found->heal(static_cast<covey::launcher::PartitionId>(partition));
  });
}

covey_status covey_cluster_expire(covey_cluster* cluster, int64_t session, int64_t timeout_ms,
                                  covey_text** out_message) {
  return capi::guarded_cluster_call(cluster, out_message, [&] {
    capi::require_in_time(
        use(cluster)->expire(static_cast<SessionId>(session), timeout_of(timeout_ms)),
        "no quorum has ended the session");
  });
}

covey_status covey_cluster_drop_next_reply(covey_cluster* cluster, int64_t session,
                                           int64_t timeout_ms, covey_text** out_message) {
  return capi::guarded_cluster_call(cluster, out_message, [&] {
    capi::require_in_time(
        use(cluster)->drop_next_reply(static_cast<SessionId>(session), timeout_of(timeout_ms)),
        "the session is not connected");
  });
}
