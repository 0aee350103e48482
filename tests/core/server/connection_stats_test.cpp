#include "core/server/clients/connection_stats.hpp"

#include <gtest/gtest.h>

#include "tests/core/server/fixture.hpp"

namespace covey::server {
namespace {

struct ConnectionStatsTest : ContextFixture {
  ServerStats server;
  ConnectionStats stats{context, server, {}};
};

TEST_F(ConnectionStatsTest, ARequestCountsForItsConnectionAndForTheServer) {
  stats.admitted();
  EXPECT_EQ(stats.report().outstanding, 1);
  EXPECT_EQ(server.outstanding, 1);

  context.now += Milliseconds{3};
  stats.sent();
  stats.answered({{7, protocol::Opcode::set_data}, RequestKind::write, 0, Instant{}});
  for (const TrafficStats& traffic : {stats.report().traffic, server.traffic}) {
    EXPECT_EQ(traffic.received, 1);
    EXPECT_EQ(traffic.sent, 1);
    EXPECT_EQ(traffic.latency.max, Milliseconds{3});
  }
  EXPECT_EQ(stats.report().last_reply.xid, 7);
  EXPECT_EQ(server.outstanding, 0);

  stats.reset_traffic();
  EXPECT_EQ(stats.report().traffic.received, 0);
  EXPECT_EQ(server.traffic.received, 1);
}

TEST_F(ConnectionStatsTest, OnlyReadsAndWritesEnterTheirHistograms) {
  for (const RequestKind kind : {RequestKind::read, RequestKind::write, RequestKind::sync}) {
    context.now += Milliseconds{1};
    stats.admitted();
    stats.answered({{}, kind, 0, Instant{}});
  }
  EXPECT_EQ(context.metrics.read_latency.total, Milliseconds{1});
  EXPECT_EQ(context.metrics.write_latency.total, Milliseconds{2});
}

TEST_F(ConnectionStatsTest, AClosedConnectionLeavesNoRequestsOutstanding) {
  stats.admitted();
  {
    ConnectionStats closing(context, server, {});
    closing.admitted();
    closing.admitted();
    EXPECT_EQ(server.outstanding, 3);
  }
  EXPECT_EQ(server.outstanding, 1);
}

}  // namespace
}  // namespace covey::server
