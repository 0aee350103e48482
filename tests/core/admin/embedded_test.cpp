#include "core/runtime/server/embedded.hpp"

#include <gtest/gtest.h>

#include "core/base/text.hpp"
#include "tests/core/support/support.hpp"

namespace covey::admin {
namespace {

// Returns the number of the admin port, or "" if that port is closed.
std::string http_port_of(runtime::EmbeddedServer& server) {
  constexpr std::string_view kKey = "admin.serverPort=";
  EXPECT_TRUE(server.wait_until_serving(test::kTestTimeout));
  const std::string conf = test::ask_word(server.address(), "conf");
  const std::size_t at = conf.find(kKey);
  return at == std::string::npos ? "" : std::to_string(std::stoi(conf.substr(at + kKey.size())));
}

TEST(EmbeddedHttp, OpensOnlyWhenAskedAndClosesWithItsServer) {
  const test::TempDirectory scratch;
  config::Source source{.overrides = {{"dataDir", scratch.path("data")},
                                      {"clientPort", "0"},
                                      {"4lw.commands.whitelist", "conf"}}};
  runtime::EmbeddedServer unasked(source, Logger{});
  EXPECT_EQ(http_port_of(unasked), "");
  unasked.stop();

  source.overrides.push_back({"admin.serverPort", "0"});
  runtime::EmbeddedServer asked(source, Logger{});
  test::Socket caller(text("127.0.0.1:{}", http_port_of(asked)));
  caller.send("GET /readyz HTTP/1.1\r\n\r\n");
  EXPECT_EQ(caller.receive(15), "HTTP/1.1 200 OK");
  asked.stop();
  caller.receive_all();
  EXPECT_TRUE(caller.ended());
}

}  // namespace
}  // namespace covey::admin
