#include "core/client/options.hpp"

#include "tests/core/client/printing.hpp"

namespace covey::client {
namespace {

TEST(ConnectionString, HasServersDefaultPortsAndAChroot) {
  Options options;
  ASSERT_TRUE(is_ok(parse_connection_string("db1:2281,db2,[::1]:7,[::2]/shop/eu", options)));
  EXPECT_EQ(options.servers,
            (std::vector<Endpoint>{{"db1", 2281}, {"db2", 2181}, {"::1", 7}, {"::2", 2181}}));
  EXPECT_EQ(options.chroot, "/shop/eu");
  EXPECT_EQ(to_string(options.servers[2]), "[::1]:7");
}

TEST(ConnectionString, MayBeUntidy) {
  Options options;
  ASSERT_TRUE(is_ok(parse_connection_string(" a:1 , b:2,/shop/\r\n", options)));
  EXPECT_EQ(options.servers, (std::vector<Endpoint>{{"a", 1}, {"b", 2}}));
  EXPECT_EQ(options.chroot, "/shop");
  ASSERT_TRUE(is_ok(parse_connection_string("a/", options)));
  EXPECT_EQ(options.chroot, "");
}

TEST(ConnectionString, ErrorsNameTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "names no server"},
      {"/shop", "names no server"},
      {"a:0", "from 1 to 65535"},
      {"a:65536", "from 1 to 65535"},
      {"a:", "is not a server"},
      {"a:1;b:2", "with commas"},
      {"a b", "with commas"},
      {"::1", "[IPv6]:port"},
      {"[::1", "[IPv6]:port"},
      {"[::1]7", "[IPv6]:port"},
      {"zk://a:1", "no scheme"},
      {"a/x//y", "the chroot"},
      {"a:1/shop,b:2/shop", "after the last server"},
      {"a/shop,b", "after the last server"},
  };
  for (const auto& [connection, words] : cases) {
    Options options;
    EXPECT_TRUE(is(parse_connection_string(connection, options), Status::bad_arguments, words))
        << connection;
    EXPECT_TRUE(options.servers.empty());
  }
}

TEST(Options, AreValidated) {
  EXPECT_TRUE(is(validate({}), Status::bad_arguments, "no server"));
  Options options{.servers = {{"a", 1}}};
  EXPECT_TRUE(is_ok(validate(options)));
  options.session_timeout = Milliseconds{0};
  EXPECT_TRUE(is(validate(options), Status::bad_arguments, "session timeout"));
}

}  // namespace
}  // namespace covey::client
