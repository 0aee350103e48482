#include "core/config/settings.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>
#include <type_traits>
#include <vector>

#include "core/base/limits.hpp"
#include "core/base/parse.hpp"
#include "core/base/text.hpp"
#include "core/config/access.hpp"
#include "core/config/value.hpp"

namespace covey::config {
namespace {

using server::Access;
using server::Options;
using tree::Policy;
using tree::Schemes;

constexpr std::int64_t kLargestSize = std::int64_t{kMiB} * kMiB;

// Finds a field by its member pointer, in whichever part of the Config declares it.
template <typename Value, typename Part>
Value& field(Config& config, Value Part::* member) {
  Options& options = config.options;
  return std::get<Part&>(std::tie(config, config.http, options, options.access, options.policy,
                                  options.policy.schemes)).*
         member;
}

template <auto kMember, std::int64_t kLeast, std::int64_t kMost = kLargestInt>
void number(Config& config, const Property& property) {
  auto& target = field(config, kMember);
  target =
      static_cast<std::remove_reference_t<decltype(target)>>(number_of(property, kLeast, kMost));
}

template <auto kMember>
void flag(Config& config, const Property& property) {
  field(config, kMember) = flag_of(property);
}

template <auto kMember>
void name(Config& config, const Property& property) {
  field(config, kMember) = name_of(property);
}

template <auto kMember>
void session_timeout(Config& config, const Property& property) {
  if (property.value != "-1") {  // As in ZooKeeper, -1 keeps the default.
    number<kMember, 1>(config, property);
  }
}

void tick_time(Config& config, const Property& property) {
  config.tick_time = Milliseconds{number_of(property, 1, kLargestInt / 20)};
  config.options.min_session_timeout = 2 * config.tick_time;
  config.options.max_session_timeout = 20 * config.tick_time;
}

template <auto kMember>
void host_name(Config& config, const Property& property) {
  const auto host = protocol::parse_host(property.value);
  if (!host) {
    reject_value(property, "one host name or IP address, with no port");
  }
  field(config, kMember) = *host;
}

void secure_client_port(Config& config, const Property& property) {
  config.secure_client_port = static_cast<std::uint16_t>(number_of(property, 0, 65535));
  config.options.policy.schemes.x509 = true;
}

Tls& tls_for(Config& config, const Property& property) {
  return property.key.starts_with("ssl.quorum.") ? config.quorum_tls : config.client_tls;
}

template <auto kSet>
void tls(Config& config, const Property& property) {
  kSet(tls_for(config, property), property);
}

void store(Config& config, const Property& property) {
  set_store(tls_for(config, property), property, config.read_file);
}

void standalone_enabled(Config& config, const Property& property) {
  config.standalone_enabled = flag_of(property);
  config.options.policy.min_voters = config.standalone_enabled ? 2 : 1;
}

void add_member(Config& config, const Property& property) {
  const Member added = member_of(property);
  for (const Member& other : config.members) {
    if (other.id == added.id || other.quorum == added.quorum) {
      reject(property, text("has the same {} as server.{}. Give each server its own.",
                            other.id == added.id ? "id" : "host and quorum port", raw(other.id)));
    }
  }
  config.members.insert(std::ranges::upper_bound(config.members, added.id, {}, &Member::id), added);
}

void allowed_words(Config& config, const Property& property) {
  for (const std::string_view word : split(property.value, ',')) {
    if (word.size() == 4 || word == "*") {
      config.allowed_words.emplace_back(word);
    } else if (word.find_first_of(" \t\"'#;") != std::string_view::npos) {
      reject_value(property, "* or four-letter words with commas between them");
    }
  }
}

void command_url(Config& config, const Property& property) {
  const std::string& url = name_of(property);
  if (!url.starts_with('/') || url.find_first_of(" ?#") != std::string::npos) {
    reject_value(property, "a path such as /commands");
  }
  config.http.command_url = url.substr(0, url.find_last_not_of('/') + 1);
}

void log_level(Config& config, const Property& property) {
  constexpr std::array<std::string_view, 4> kNames{"debug", "info", "warning", "error"};
  const auto* const found = std::ranges::find(kNames, lower_case(property.value));
  if (found == kNames.end()) {
    reject_value(property, "debug, info, warning or error");
  }
  config.log_level = static_cast<LogLevel>(found - kNames.begin());
}

// Refuses a backup setting without backup.directory, because its author expects backups.
template <auto kSet>
void for_backups(Config& config, const Property& property) {
  if (config.backup_directory.empty()) {
    reject(property, "does nothing without backup.directory. Set that too.");
  }
  kSet(config, property);
}

void read_elsewhere(Config& /*config*/, const Property& /*property*/) {}

constexpr SettingRule applied(std::string_view key, void (*apply)(Config&, const Property&)) {
  return {key, Treatment::applied, apply};
}
constexpr SettingRule not_applicable(std::string_view key) {
  return {key, Treatment::not_applicable};
}
constexpr SettingRule unimplemented(std::string_view key, std::string_view feature,
                                    std::string_view harmless = {}) {
  return {key, Treatment::unimplemented, nullptr, feature, harmless};
}
constexpr SettingRule refused(std::string_view key, std::string_view feature,
                              std::string_view harmless = {}) {
  return {key, Treatment::refused, nullptr, feature, harmless};
}

constexpr std::string_view kUnification = "TLS and plain text on one port";
constexpr std::string_view kRevocation = "checks for revoked certificates";
constexpr std::string_view kPlugIn = "a Java plug-in";
constexpr std::string_view kPeerSasl = "SASL between servers (use quorum.keyFile)";
constexpr std::string_view kHttps = "HTTPS";
constexpr std::string_view kOtherQuorums = "quorums other than a majority";

constexpr auto kRules = std::to_array<SettingRule>({
    applied("dataDir", name<&Config::data_directory>),
    applied("dataLogDir", name<&Config::log_directory>),
    applied("logLevel", log_level),

    applied("clientPort", number<&Config::client_port, 0, 65535>),
    applied("clientPortAddress", host_name<&Config::client_host>),
    applied("clientPortListenBacklog", number<&Config::listen_backlog, -1>),
    applied("maxClientCnxns", number<&Options::max_connections_per_address, 0>),
    applied("maxCnxns", number<&Options::max_connections, 0>),
    applied("maxWatches", number<&Options::max_watches, 10>),
    applied("maxBufferedBytes", number<&Options::max_buffered_bytes, kMiB, kLargestSize>),
    applied("jute.maxbuffer", number<&Options::max_request_bytes, kKiB, kLargestMaxRequestBytes>),
    applied("socketThreads", number<&Config::socket_threads, 0, kMaxSocketThreads>),
    applied("4lw.commands.whitelist", allowed_words),

    applied("admin.enableServer", flag<&Http::enabled>),
    applied("admin.serverPort", number<&Http::port, 0, 65535>),
    applied("admin.serverAddress", host_name<&Http::host>),
    applied("admin.commandURL", command_url),
    applied("metricsProvider.className", name<&Http::metrics_provider>),
    applied("metricsProvider.httpPort", number<&Http::metrics_port, 0, 65535>),
    applied("metricsProvider.httpHost", host_name<&Http::metrics_host>),

    applied("secureClientPort", secure_client_port),
    applied("secureClientPortAddress", host_name<&Config::secure_client_host>),
    applied("ssl.keyStore.*", store),
    applied("ssl.trustStore.*", store),
    applied("ssl.clientAuth", tls<set_client_auth>),
    applied("ssl.enabledProtocols", tls<set_protocols>),
    applied("ssl.ciphersuites", tls<set_cipher_suites>),

    applied("sslQuorum", flag<&Config::peers_use_certificates>),
    applied("ssl.quorum.keyStore.*", store),
    applied("ssl.quorum.trustStore.*", store),
    applied("ssl.quorum.hostnameVerification", tls<set_host_name_check>),
    applied("ssl.quorum.enabledProtocols", tls<set_protocols>),
    applied("ssl.quorum.ciphersuites", tls<set_cipher_suites>),

    applied("tickTime", tick_time),
    applied("minSessionTimeout", session_timeout<&Options::min_session_timeout>),
    applied("maxSessionTimeout", session_timeout<&Options::max_session_timeout>),

    applied("server.*", add_member),
    applied("myid", read_elsewhere),
    applied("dynamicConfigFile", read_elsewhere),
    applied("peerType", read_elsewhere),
    applied("standaloneEnabled", standalone_enabled),
    applied("bootstrapEnabled", flag<&Options::may_bootstrap>),
    applied("reconfigEnabled", flag<&Policy::reconfig>),
    applied("readonlymode.enabled", flag<&Options::read_only_mode>),
    applied("quorum.keyFile", name<&Config::key_file>),
    applied("quorumListenOnAllIPs", flag<&Config::quorum_listens_everywhere>),
    applied("electionTimeoutMs", number<&Options::election_timeout, 20>),
    applied("leaderlessGraceMs", number<&Options::leaderless_grace, 0>),
    applied("diskStallLimitMs", number<&Options::disk_stall_limit, 1>),
    applied("initLimit", number<&Config::init_limit, 0>),
    applied("syncLimit", number<&Config::sync_limit, 0>),

    applied("snapshotLogBytes", number<&Options::snapshot_log_bytes, kKiB, kLargestSize>),
    applied("scrubIntervalMs", number<&Options::scrub_interval, 100>),
    applied("logSegmentBytes", number<&Options::segment_bytes, 4 * kKiB, kLargestSize>),
    applied("historyBytes", number<&Options::history_bytes, 0, kLargestSize>),
    applied("historyRetentionMs", number<&Options::history_retention, 0, kLargestSize>),
    applied("historyRetentionBytes", number<&Options::history_retention_bytes, 0, kLargestSize>),
    applied("autopurge.snapRetainCount", number<&Options::snapshots_kept, 1>),

    applied("backup.directory", name<&Config::backup_directory>),
    applied("backup.intervalMs", for_backups<number<&Config::backup_interval, 100>>),
    applied("backup.retainCount", for_backups<number<&Config::backups_kept, 1>>),

    applied("skipACL", set_skip_acl),
    applied("authProvider.*", add_auth_provider),
    applied("DigestAuthenticationProvider.enabled", flag<&Schemes::digest>),
    applied("DigestAuthenticationProvider.superDigest", add_super_digest),
    applied("X509AuthenticationProvider.superUser", add_super_user),
    applied("superUser", add_super_user),
    applied("superUser.*", add_super_user),
    applied("sasl.serverconfig", name<&Config::jaas_section>),
    applied("java.security.auth.login.config", read_jaas_file),
    applied("allowSaslFailedClients", flag<&Access::allow_failed_sasl>),
    applied("enforce.auth.schemes", list_enforced_schemes),
    applied("enforce.auth.enabled", enforce_auth),
    applied("sessionRequireClientSASLAuth", require_sasl),

    applied("extendedTypesEnabled", flag<&Policy::ttl_nodes>),
    applied("enforceQuota", flag<&Policy::hard_quotas>),
    applied("znode.container.checkIntervalMs", number<&Options::reap_interval, 1>),

    refused("client.portUnification", kUnification, "false"),
    refused("portUnification", kUnification, "false"),
    refused("ssl.crl", kRevocation, "false"),
    refused("ssl.ocsp", kRevocation, "false"),
    refused("ssl.quorum.crl", kRevocation, "false"),
    refused("ssl.quorum.ocsp", kRevocation, "false"),
    refused("com.sun.net.ssl.checkRevocation", kRevocation, "false"),
    refused("ssl.clientHostnameVerification", "checks of clients' host names", "false"),
    refused("ssl.authProvider", kPlugIn, "x509"),
    refused("ssl.context.supplier.class", kPlugIn),
    refused("ssl.quorum.context.supplier.class", kPlugIn),
    refused("quorum.auth.enableSasl", kPeerSasl, "false"),
    refused("quorum.auth.learnerRequireSasl", kPeerSasl, "false"),
    refused("quorum.auth.serverRequireSasl", kPeerSasl, "false"),
    refused("DigestAuthenticationProvider.digestAlg", "other digest algorithms", "SHA1"),
    refused("audit.enable", "an audit log", "false"),
    refused("admin.forceHttps", kHttps, "false"),
    refused("admin.needClientAuth", kHttps, "false"),
    refused("metricsProvider.httpsPort", kHttps),
    refused("group.*", kOtherQuorums),
    refused("weight.*", kOtherQuorums),
    refused("oraclePath", kOtherQuorums),

    unimplemented("admin.*", "that part of the AdminServer", "false"),
    not_applicable("metricsProvider.exportJvmInfo"),
    unimplemented("metricsProvider.*", "that option"),
    unimplemented("requireClientAuthScheme",
                  "it, and nor does ZooKeeper. Use sessionRequireClientSASLAuth"),
    unimplemented("sslQuorumReloadCertFiles", "reloading certificates", "false"),
    unimplemented("client.certReload", "reloading certificates", "false"),
    unimplemented("ssl.quorum.clientAuth", "peers without a certificate", "need"),

    not_applicable("autopurge.purgeInterval"),
    not_applicable("snapCount"),
    not_applicable("snapSizeLimitInKb"),
    not_applicable("preAllocSize"),
    not_applicable("forceSync"),
    not_applicable("syncEnabled"),
    not_applicable("fsync.warningthresholdms"),
    not_applicable("snapshot.*"),
    not_applicable("digest.enabled"),
    not_applicable("electionAlg"),
    not_applicable("electionPortBindRetry"),
    not_applicable("cnxTimeout"),
    not_applicable("connectToLearnerMasterLimit"),
    not_applicable("observerMasterPort"),
    not_applicable("leaderServes"),
    not_applicable("tcpKeepAlive"),
    not_applicable("multiAddress.*"),
    not_applicable("quorum.auth.*"),
    not_applicable("quorum.cnxn.*"),
    not_applicable("kerberos.*"),
    not_applicable("fips-mode"),
    not_applicable("ssl.protocol"),
    not_applicable("ssl.hostnameVerification"),
    not_applicable("ssl.handshakeDetectionTimeoutMillis"),
    not_applicable("ssl.quorum.protocol"),
    not_applicable("ssl.quorum.handshakeDetectionTimeoutMillis"),
    not_applicable("localSessionsEnabled"),
    not_applicable("localSessionsUpgradingEnabled"),
    not_applicable("globalOutstandingLimit"),
    not_applicable("serverCnxnFactory"),
    not_applicable("jaasLoginRenew"),
    not_applicable("znode.container.*"),
    not_applicable("commitProcessor.*"),
    not_applicable("nio.*"),
    not_applicable("netty.*"),
    not_applicable("jute.*"),
    not_applicable("jmx.*"),
    not_applicable("log.*"),
    not_applicable("root.logger"),
    not_applicable("log4j*"),
    not_applicable("logback.*"),
    not_applicable("java.*"),
    not_applicable("javax.*"),
    not_applicable("file.encoding"),
    not_applicable("com.sun.*"),
});

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::span<const SettingRule> setting_rules() {
  return kRules;
}

const SettingRule* rule_for(std::string_view key) {
  const auto* const found = std::ranges::find_if(kRules, [key](const SettingRule& rule) {
    return rule.key.ends_with('*') ? key.starts_with(rule.key.substr(0, rule.key.size() - 1))
                                   : key == rule.key;
  });
  return found == kRules.end() ? nullptr : found;
}

std::string_view nearest_known_key(std::string_view key) {
  const std::string lower = lower_case(key);
  const auto distance = [&](const SettingRule& rule) {
    return edit_distance(lower, lower_case(rule.key));
  };
  return std::ranges::min_element(kRules, {}, distance)->key;
}

std::string_view plain_key(std::string_view key) {
  constexpr std::string_view kPrefix = "zookeeper.";
  key = trimmed(key);
  return key.substr(key.starts_with(kPrefix) ? kPrefix.size() : 0);
}

}  // namespace covey::config
