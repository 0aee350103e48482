#include "core/admin/words.hpp"

#include <algorithm>
#include <array>

#include "core/admin/facts.hpp"
#include "core/admin/listings.hpp"
#include "core/admin/version.hpp"
#include "core/base/text.hpp"

namespace covey::admin {
namespace {

using server::Mode;
using server::Report;

class Lines {
 public:
  Lines(std::string_view prefix, std::string_view separator)
      : prefix_(prefix), separator_(separator) {}

  template <typename Value>
  void add(std::string_view key, const Value& value) {
    text_ += text("{}{}{}{}\n", prefix_, key, separator_, value);
  }

  [[nodiscard]] const std::string& str() const { return text_; }

 private:
  std::string_view prefix_;
  std::string_view separator_;
  std::string text_;
};

// NOLINTBEGIN(modernize-use-string-view): every word has the same signature.
std::string ruok(const Subject& /*subject*/) {
  return "imok";
}

std::string isro(const Subject& subject) {
  switch (subject.report().mode) {
    case Mode::not_serving: return "null";
    case Mode::read_only: return "ro";
    default: return "rw";
  }
}

std::string srst(Subject& subject) {
  subject.reset_server_traffic();
  return "Server stats reset.\n";
}

std::string crst(Subject& subject) {
  subject.reset_connection_traffic();
  return "Connection stats reset.\n";
}
// NOLINTEND(modernize-use-string-view)

std::string banner(const Report& report) {
  return text(
      "Zookeeper version: {}\n{}", zookeeper_version(),
      report.mode == Mode::read_only ? "READ-ONLY mode; serving only read-only clients\n" : "");
}

std::string summary(const Report& report) {
  const server::Latency& latency = report.traffic.latency;
  Lines lines("", ": ");
  lines.add("Latency min/avg/max", text("{}/{:.4f}/{}", whole_ms(latency.min), average_ms(latency),
                                        whole_ms(latency.max)));
  lines.add("Received", report.traffic.received);
  lines.add("Sent", report.traffic.sent);
  lines.add("Connections", report.connections);
  lines.add("Outstanding", report.outstanding);
  lines.add("Zxid", text("{:#x}", raw(report.applied)));
  lines.add("Mode", name_of(report.mode));
  lines.add("Node count", node_count(report));
  if (report.mode == Mode::leader) {
    lines.add("Proposal sizes last/min/max",
              text("{}/{}/{}", report.proposals.last, report.proposals.min, report.proposals.max));
  }
  return lines.str();
}

std::string srvr(const Subject& subject) {
  const Report report = subject.report();
  return banner(report) + summary(report);
}

std::string stat(const Subject& subject) {
  const Report report = subject.report();
  return banner(report) + "Clients:\n" +
         list_connections(subject.connections(), /*with_sessions=*/false) + summary(report);
}

std::string cons(const Subject& subject) {
  return list_connections(subject.connections(), /*with_sessions=*/true);
}

std::string dump(const Subject& subject) {
  return list_sessions(subject.sessions(), subject.connections());
}

template <auto kList>
std::string watches(const Subject& subject) {
  return kList(subject.watches());
}

std::string mntr(const Subject& subject) {
  const Report report = subject.report();
  Lines lines("zk_", "\t");
  for (const auto& [name, value] : text_facts(report)) {
    lines.add(name, value);
  }
  for (const Fact& fact : facts_of(subject, report)) {
    lines.add(fact.name, fact.value);
  }
  return lines.str();
}

std::string conf(const Subject& subject) {
  const config::Config& config = subject.config();
  Lines lines("", "=");
  lines.add("clientPort", config.tls_only ? -1 : config.client_port);
  lines.add("secureClientPort", config.secure_client_port ? *config.secure_client_port : -1);
  lines.add("dataDir", on_one_line(config.data_directory));
  lines.add("dataDirSize", subject.directory_bytes(config.data_directory));
  lines.add("dataLogDir", on_one_line(config.log_directory));
  lines.add("dataLogSize", subject.directory_bytes(config.log_directory));
  lines.add("tickTime", config.tick_time.count());
  lines.add("maxClientCnxns", config.options.max_connections_per_address);
  lines.add("minSessionTimeout", config.options.min_session_timeout.count());
  lines.add("maxSessionTimeout", config.options.max_session_timeout.count());
  lines.add("clientPortListenBacklog", config.listen_backlog);
  lines.add("serverId", raw(config.options.id));
  if (config.http.opened_port) {
    lines.add("admin.serverPort", *config.http.opened_port);
  }
  if (!config.is_ensemble()) {
    return lines.str();
  }
  const config::Member& own = config.member(config.options.id);
  lines.add("initLimit", config.init_limit);
  lines.add("syncLimit", config.sync_limit);
  lines.add("electionAlg", 3);
  lines.add("electionPort", own.election_port);
  lines.add("quorumPort", own.quorum.port);
  const wire::Ensemble ensemble = subject.ensemble();
  lines.add("peerType", std::ranges::count(ensemble.voters(), own.id) == 0 ? 1 : 0);
  return lines.str() + "membership: \n" + to_string(ensemble);
}

std::string envi(const Subject& subject) {
  Lines lines("", "=");
  for (const auto& [name, value] : environment_of(subject)) {
    lines.add(name, on_one_line(value));
  }
  return "Environment:\n" + lines.str();
}

std::string dirs(const Subject& subject) {
  Lines lines("", ": ");
  for (const auto& [name, bytes] : directory_sizes(subject)) {
    lines.add(name, bytes);
  }
  return lines.str();
}

// Lets a word that changes nothing stand in the table.
template <auto kAnswer>
std::string reading(Subject& subject) {
  return kAnswer(subject);
}

struct Word {
  std::string_view name;
  std::string (*answer)(Subject&) = nullptr;  // Null if Covey does not implement it.
  bool needs_quorum = true;
};

constexpr auto kWords = std::to_array<Word>({
    {"ruok", reading<ruok>, false},
    {"isro", reading<isro>, false},
    {"envi", reading<envi>, false},
    {"srvr", reading<srvr>},
    {"stat", reading<stat>},
    {"mntr", reading<mntr>},
    {"conf", reading<conf>},
    {"dirs", reading<dirs>},
    {"cons", reading<cons>},
    {"dump", reading<dump>},
    {"wchs", reading<watches<count_watches>>},
    {"wchc", reading<watches<list_watches_by_session>>},
    {"wchp", reading<watches<list_watches_by_path>>},
    {"srst", srst},
    {"crst", crst},
    {"hash"},
    {"gtmk"},
    {"stmk"},
});

bool is_allowed(std::string_view word, const config::Config& config) {
  const auto allows = [word](const std::string& entry) { return entry == word || entry == "*"; };
  return word == "srvr" || (word == "isro" && config.options.read_only_mode) ||
         std::ranges::any_of(config.allowed_words, allows);
}

}  // namespace

std::string answer_word(std::string_view word, Subject& subject) {
  const auto* const known = std::ranges::find(kWords, word, &Word::name);
  if (known == kWords.end()) {
    return {};
  }
  if (!is_allowed(word, subject.config())) {
    return text("{} is not executed because it is not in the whitelist.\n", word);
  }
  if (known->needs_quorum && subject.report().mode == Mode::not_serving) {
    return text("{}\n", kNotServing);
  }
  if (known->answer == nullptr) {
    return text("{} is not implemented by Covey. Use srvr or mntr.\n", word);
  }
  return known->answer(subject);
}

}  // namespace covey::admin
