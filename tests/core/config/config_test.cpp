#include "core/config/config.hpp"

#include <gtest/gtest.h>

#include <random>

#include "core/config/settings.hpp"
#include "tests/core/runtime/support.hpp"

namespace covey::config {
namespace {

using Hosts = std::vector<std::string>;

constexpr const char* kLoopbackPair = "server.1=127.0.0.1:1:2\nserver.2=localhost:3:4\n";

class ConfigTest : public testing::Test {
 protected:
  ConfigTest() { scratch.write("data/myid", "1\n"); }

  Config read(const std::string& lines, std::vector<Setting> overrides = {}) {
    const std::string file = scratch.write("zoo.cfg", lines + "\ndataDir=" + scratch.path("data"));
    return load({file, std::move(overrides)},
                Logger([this](LogLevel, std::string_view line) { log += text("{}\n", line); }));
  }

  std::string refusal(const std::string& lines) {
    return test::message_of<ConfigError>([&] { read(lines); });
  }

 public:
  test::Scratch scratch;
  std::string log;
};

TEST_F(ConfigTest, WithNoFileTheServerIsStandaloneOnLoopback) {
  const Config config = load({}, Logger{});
  EXPECT_FALSE(config.is_ensemble());
  EXPECT_EQ(config.client_hosts(), Hosts{"localhost"});
  EXPECT_EQ(config.client_port, 2181);
  EXPECT_EQ(config.log_directory, "covey-data");
  EXPECT_EQ(config.options.max_session_timeout, Milliseconds{60'000});
}

TEST_F(ConfigTest, EveryWayOfSavingALineMeansTheSame) {
  for (const char* line : {
           "clientPort=2999",
           "\uFEFFclientPort=2999\r\n",
           "# one\rclientPort=2999\r",
           "  clientPort = 2999 \t",
           "clientPort:2999",
           "clientPort 2999",
           "clientPort=29\\\r\n    99",
           "clientPort=29\\ \n99",
           "! a comment is not continued \\\nclientPort=2999",
           "client\\u0050ort=2999",
           "clientPort=1\nclientPort=2999",
           "zookeeper.clientPort=2999",
           "clientPort=0xBB7",
       }) {
    EXPECT_EQ(read(line).client_port, 2999) << printable(line);
  }
  EXPECT_EQ(log, "");
}

TEST_F(ConfigTest, AWrittenSettingReadsBack) {
  constexpr std::string_view kAlphabet = "au\\=: #!\n\r\t";
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  const auto word = [&] {
    std::string middle(random() % 6, ' ');
    std::ranges::generate(middle, [&] { return kAlphabet[random() % kAlphabet.size()]; });
    return "#" + middle + "\\";
  };
  for (int round = 0; round < 2000; ++round) {
    const Setting setting{word(), word()};
    const auto properties = parse_properties(property_line(setting), "file");
    ASSERT_EQ(properties.size(), 1) << printable(property_line(setting));
    EXPECT_EQ(properties[0].key, setting.key);
    EXPECT_EQ(properties[0].value, setting.value);
  }
}

TEST_F(ConfigTest, OverridesWinOverTheFile) {
  const Config config =
      read("skipACL=no", {{"zookeeper.skipACL", "yes"}, {"jute.maxbuffer", " 4096 "}});
  EXPECT_TRUE(config.options.access.skip_acl);
  EXPECT_EQ(config.options.max_request_bytes, 4096);
}

TEST_F(ConfigTest, SessionTimeoutsFollowTickTimeUnlessSet) {
  const auto options = read("maxSessionTimeout=900\nminSessionTimeout=-1\ntickTime=100").options;
  EXPECT_EQ(options.min_session_timeout, Milliseconds{200});
  EXPECT_EQ(options.max_session_timeout, Milliseconds{900});
}

TEST_F(ConfigTest, ServerLinesGiveRolesAndAddresses) {
  const Config config = read(
      "server.10=[::1]:5:6:observer;[::1]:7\n"
      "server.2 = LocalHost : 3 : 4 : participant\n"
      "server.1=127.0.0.1:1:2;2999");
  EXPECT_EQ(config.options.voters(), (std::vector{ServerId{1}, ServerId{2}}));
  EXPECT_TRUE(config.options.ensemble.find(ServerId{10})->observer);
  EXPECT_EQ(config.client_port, 2999);
  EXPECT_EQ(to_string(config.members[1]), "server.2=localhost:3:4:participant");
  EXPECT_EQ(to_string(config.members[2]), "server.10=[::1]:5:6:observer;[::1]:7");
}

TEST_F(ConfigTest, MembersMayComeFromADynamicFile) {
  scratch.write("data/myid", "\xEF\xBB\xBF 2 \r\n");
  const std::string line = "dynamicConfigFile=" + scratch.write("dynamic", kLoopbackPair) + "\n";
  EXPECT_EQ(read(line).options.id, ServerId{2});
  EXPECT_CONTAINS(refusal(line + "server.3=localhost:5:6"), "beside dynamicConfigFile");
  scratch.write("dynamic", "tickTime=1");
  EXPECT_CONTAINS(refusal(line), "dynamic:1: \"tickTime\" does not belong");
}

TEST_F(ConfigTest, ItListensWidelyOnlyWhereTheFileSaysSo) {
  const std::string keyed = "quorum.keyFile=key\nserver.2=db2:1:2\nserver.1=db1:1:2";
  EXPECT_EQ(read(keyed + ";2181").client_hosts(), (Hosts{"localhost", "db1"}));
  EXPECT_EQ(read(keyed + ";0.0.0.0:2181").client_hosts(), Hosts{"0.0.0.0"});
  EXPECT_EQ(read(keyed + ";0.0.0.0:2181\nclientPortAddress=db1").client_hosts(), Hosts{"db1"});
  EXPECT_EQ(read(keyed).quorum_listener().host, "db1");
  EXPECT_EQ(read(keyed + "\nquorumListenOnAllIPs=true").quorum_listener().host, "0.0.0.0");

  const Config keyless =
      read("server.1=0.0.0.0:1:2\nserver.2=[::1]:3:4\nquorumListenOnAllIPs=true");
  EXPECT_EQ(keyless.client_hosts(), Hosts{"localhost"});
  EXPECT_EQ(keyless.quorum_listener().host, "localhost");
}

TEST_F(ConfigTest, ABadFileIsRefusedWithTheKeyAndTheFix) {
  const std::string pair = kLoopbackPair;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\ntickTime=2s", "zoo.cfg:2: \"tickTime\" must be a whole number from 1 to"},
      {"clientPort=70000", "from 0 to 65535, not \"70000\""},
      {"clientPort=2181 # usual", "Put the comment on its own line"},
      {"dataLogDir=\"/log\"", "no quotes or comment"},
      {"extendedTypesEnabled=on", "true or false"},
      {"skipACL=true", "yes or no"},
      {"clientPortAddress=db1:2181", "with no port"},
      {"minSessionTimeout=90000", "above maxSessionTimeout (60000)"},
      {"4lw.commands.whitelist=ruok mntr", "commas"},
      {"dataLogDir=C:\\users", "\\\\ for a backslash"},
      {std::string("\xFF\xFEt\0i\0", 6), "Save it as UTF-8"},
      {"\xC2\xA0sslQuorum=true", "Type the line again"},
      {"server.1=db1:2888", "host:quorumPort:electionPort"},
      {"server.1=::1:2888:3888", "IPv6 in brackets"},
      {"server.1=db1:1:2:witness", "[:observer]"},
      {"server.1=db1:1:2|db2:1:2", "Keep one"},
      {"server.x=db1:1:2", "server id of 1 or more"},
      {"server.1=localhost:1:2:observer", "every server.N line is an observer"},
      {pair + "server.3=localhost:3:9", "same host and quorum port as server.2"},
      {pair + "server.01=localhost:8:9", "same id as server.1"},
      {"server.1=localhost:1:2;3\nclientPort=4", "differs from the client address in server.1"},
      {"server.2=localhost:1:2\nserver.3=localhost:3:4", R"(myid" holds "1")"},
      {pair + "server.3=10.0.0.3:1:2", "quorum.keyFile=/etc/covey/quorum.key"},
      {pair + "server.3=127.0.0.1.example:1:2", "covey keygen"},
      {"sslQuorum=TRUE", "use quorum.keyFile"},
      {"secureClientPort=2281", "TLS for clients"},
      {"zookeeper.sessionRequireClientSASLAuth=true", "cannot safely ignore"},
      {"reconfigEnabled=true", "\"reconfigEnabled\" asks for"},
      {"weight.1=2", "other than a majority"},
  };
  for (const auto& [lines, expected] : cases) {
    EXPECT_CONTAINS(refusal(lines), expected);
  }
}

TEST_F(ConfigTest, MissingPiecesAreNamed) {
  const auto refusal_of = [](const std::string& file) {
    return test::message_of<ConfigError>([&] { load({file}, Logger{}); });
  };
  EXPECT_CONTAINS(refusal_of(scratch.path("none.cfg")), "none.cfg\": No such file");
  EXPECT_CONTAINS(refusal_of(scratch.path("data")), "Is a directory");
  EXPECT_CONTAINS(refusal_of(scratch.write("a.cfg", "")), "dataDir is missing");
  EXPECT_CONTAINS(
      refusal_of(scratch.write("b.cfg", text("{}dataDir={}", kLoopbackPair, scratch.path("new")))),
      "myid\": No such file or directory. Write the N");
}

TEST_F(ConfigTest, IgnoredSettingsAreLoggedWithoutTheirValues) {
  read("ticktime=secret\nsnapCount=5\nforceSync=no\nssl.keyStore.password=secret\nsslQuorum=false");
  EXPECT_CONTAINS(log, "unknown key \"ticktime\". The nearest known one is tickTime.");
  EXPECT_CONTAINS(log, "no use for: snapCount, forceSync.");
  EXPECT_CONTAINS(log, "ignoring ssl.keyStore.password");
  const std::string error = refusal("DigestAuthenticationProvider.superDigest=super:secret");
  EXPECT_CONTAINS(error, "USER:HASH");
  EXPECT_EQ((log + error).find("secret"), std::string::npos);
}

TEST_F(ConfigTest, TheManualNamesEveryKeyThatHasAnEffect) {
  const std::string manual = read_text_file(COVEY_CONFIGURATION_PAGE, "the manual");
  for (const SettingRule& rule : setting_rules()) {
    if (rule.treatment != Treatment::needless) {
      EXPECT_CONTAINS(manual, text("`{}", rule.key.substr(0, rule.key.find('*'))));
    }
  }
}

}  // namespace
}  // namespace covey::config
