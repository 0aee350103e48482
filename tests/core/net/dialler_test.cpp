#include "core/net/dialler.hpp"

#include <gtest/gtest.h>

#include <optional>
#include <vector>

namespace covey::net {
namespace {

class DiallerTest : public testing::Test {
 public:
  void dial(Addresses addresses) {
    dialler.emplace(io, std::move(addresses), server.local_endpoint().port(),
                    [this](ErrorCode error, Stream& /*stream*/) { results.push_back(error); });
  }

  const asio::ip::address listening = asio::ip::make_address("127.0.0.1");
  const asio::ip::address refusing = asio::ip::make_address("127.0.0.2");
  asio::io_context io;
  tcp::acceptor server{io, tcp::endpoint(listening, 0)};
  std::optional<Dialler> dialler;
  std::vector<ErrorCode> results;
};

TEST_F(DiallerTest, TriesTheNextAddressWhenOneRefuses) {
  dial({refusing, listening});
  io.run();
  EXPECT_EQ(results, std::vector{ErrorCode{}});
}

TEST_F(DiallerTest, ReportsOnceWhenEveryAddressRefuses) {
  dial({refusing, refusing});
  io.run();
  EXPECT_EQ(results, std::vector{ErrorCode{asio::error::connection_refused}});
}

TEST_F(DiallerTest, ReportsNothingOnceDestroyed) {
  dial({listening});
  dialler.reset();
  io.run();
  EXPECT_TRUE(results.empty());
}

}  // namespace
}  // namespace covey::net
