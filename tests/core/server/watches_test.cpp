#include "core/server/clients/watches.hpp"

#include <gtest/gtest.h>

#include <map>
#include <set>
#include <string>
#include <vector>

#include "tests/core/server/fixture.hpp"

namespace covey::server {
namespace {

using protocol::EventType;
using Watchers = std::vector<ConnectionId>;

constexpr ConnectionId kFirst{1};
constexpr ConnectionId kSecond{2};

struct WatchedServer {
  explicit WatchedServer(const Options& options = {})
      : context{.options = options, .environment = {disk, disk}, .state = tree::State::initial()} {}

  Watchers fan_out() {
    Watchers notified;
    while (watches.needs_fan_out()) {
      notified.push_back(watches.fan_out());
    }
    return notified;
  }
  std::size_t take_all(ConnectionId watcher) const {
    std::size_t count = 0;
    watches.pending(watcher)->take(kNoEvent, [&](const Event&) { return ++count > 0; });
    return count;
  }
  Work work_of(const auto& action) {
    const Work before = context.work();
    action();
    return context.work() - before;
  }

  sim::FakeDisk disk;
  Context context;
  Watches watches{context};
};

TEST(Watches, OneConnectionGetsATenthAndGetsItBackAsTheyFire) {
  WatchedServer server({.max_watches = 20});
  Watches& watches = server.watches;
  EXPECT_TRUE(watches.add(kFirst, "/a", watch::kData));
  EXPECT_TRUE(watches.add(kFirst, "/b", watch::kData));
  EXPECT_TRUE(watches.add(kFirst, "/b", watch::kData));
  EXPECT_FALSE(watches.add(kFirst, "/c", watch::kData));
  EXPECT_FALSE(watches.add(kSecond, "/" + std::string(600, 'x'), watch::kData));
  watches.trigger(EventType::created, "/c", {});
  EXPECT_EQ(server.fan_out(), Watchers{});

  watches.trigger(EventType::deleted, "/b", {});
  EXPECT_EQ(server.fan_out(), Watchers{kFirst});
  EXPECT_TRUE(watches.add(kFirst, "/c", watch::kData));
}

TEST(Watches, EachKindHasALimitOfItsOwn) {
  WatchedServer server({.max_watches = 10});
  Watches& watches = server.watches;
  for (const WatchKinds kind : {watch::kData, watch::kChildren}) {
    for (std::uint64_t id = 1; id <= 10; ++id) {
      EXPECT_TRUE(watches.add(ConnectionId{id}, "/a", kind));
      EXPECT_FALSE(watches.add(ConnectionId{id}, "/b", kind));
    }
    EXPECT_FALSE(watches.add(ConnectionId{11}, "/a", kind));
  }
  watches.remove_all(kFirst);
  EXPECT_TRUE(watches.add(ConnectionId{11}, "/a", watch::kData));
  EXPECT_TRUE(watches.add(ConnectionId{11}, "/a", watch::kChildren));
}

TEST(Watches, AConnectionWithManyWatchesNeedNotWaitForAFanOutToOthers) {
  WatchedServer server;
  Watches& watches = server.watches;
  for (int number = 0; number < 1000; ++number) {
    ASSERT_TRUE(watches.add(kFirst, text("/{}", number), watch::kData));
  }
  ASSERT_TRUE(watches.add(kSecond, "/other", watch::kData));
  watches.trigger(EventType::deleted, "/other", {});
  watches.trigger(EventType::deleted, "/7", {});

  watches.fan_out_to(kFirst);
  EXPECT_EQ(server.take_all(kFirst), 1);
  EXPECT_TRUE(watches.is_caught_up(kFirst));
  EXPECT_FALSE(watches.is_caught_up(kSecond));
}

TEST(Watches, TheServersLimitHoldsAcrossConnectionsAndPopularPathsAreFound) {
  WatchedServer server({.max_watches = 20});
  Watches& watches = server.watches;
  for (std::uint64_t id = 1; id <= 20; ++id) {
    EXPECT_TRUE(watches.add(ConnectionId{id}, id <= 17 ? "/crowd" : "/few", watch::kData));
  }
  EXPECT_FALSE(watches.add(ConnectionId{21}, "/crowd", watch::kData));
  for (std::uint64_t id = 1; id <= 3; ++id) {
    const std::vector<WatchedPath> top = watches.most_watched(5);
    ASSERT_EQ(top.size(), 2);
    EXPECT_EQ(top[0].path, "/crowd");
    EXPECT_EQ(top[0].watchers, 18 - id);
    watches.remove_all(ConnectionId{id});
  }
  Report report;
  watches.report(report);
  EXPECT_EQ(report.watches, 17);
  EXPECT_EQ(report.watched_paths, 2);
  EXPECT_EQ(report.watching_connections, 17);
}

TEST(Watches, AChangeCostsTheSameWorkAndMemoryForAnyNumberOfWatchers) {
  for (const WatchKinds kind : {watch::kData, watch::kPersistent, watch::kRecursive}) {
    std::set<std::pair<Work, std::size_t>> costs;
    for (const std::uint64_t watchers : {1, 1000}) {
      WatchedServer server;
      for (std::uint64_t id = 1; id <= watchers; ++id) {
        ASSERT_TRUE(server.watches.add(ConnectionId{id}, "/a", kind));
      }
      const Work work =
          server.work_of([&] { server.watches.trigger(EventType::deleted, "/a", {}); });
      EXPECT_EQ(server.fan_out().size(), watchers);
      costs.emplace(work, server.watches.event_bytes());
    }
    EXPECT_EQ(costs.size(), 1);
  }
}

TEST(Watches, ManyWatchesAreListedOnceEachAndRemovedInShortSteps) {
  constexpr std::size_t kPaths = 10'000;
  WatchedServer server;
  Watches& watches = server.watches;
  for (std::size_t number = 0; number < kPaths; ++number) {
    ASSERT_TRUE(watches.add(kFirst, text("/{}", number), watch::kData));
  }
  ASSERT_TRUE(watches.add(kFirst, "/7", watch::kChildren));

  std::map<Bytes, int> visits;
  for (std::optional<std::uint64_t> from = 0; from;) {
    from = watches.list_paths_of(kFirst, *from, [&](BytesView path) {
      ++visits[Bytes{path}];
      return visits.size() % 2000 != 0;
    });
  }
  for (std::optional<std::uint64_t> from = 0; from;) {
    from = watches.list_paths(*from, [&](BytesView path, std::span<const ConnectionId> watchers) {
      visits[Bytes{path}] += static_cast<int>(watchers.size());
      return true;
    });
  }
  EXPECT_EQ(visits.size(), kPaths);
  EXPECT_TRUE(std::ranges::all_of(visits, [](const auto& path) { return path.second == 2; }));

  watches.remove_all(kFirst);
  EXPECT_FALSE(watches.has(kFirst, "/7", watch::kAny));
  while (watches.needs_clean_up()) {
    EXPECT_GT(watches.estimated_bytes(), 0);
    EXPECT_LT(server.work_of([&] { watches.clean_up(); }), Duration{200});
  }
  Report report;
  watches.report(report);
  EXPECT_EQ(report.watched_paths, 0);
  EXPECT_EQ(watches.estimated_bytes(), 0);
}

TEST(Watches, OnlyTheWatchersThatHoldTheEventsBackAreLagging) {
  constexpr ConnectionId kStopped{3};
  WatchedServer server({.max_buffered_bytes = 64 * kKiB});
  Watches& watches = server.watches;
  ASSERT_TRUE(watches.add(kFirst, "/quiet", watch::kPersistent));
  ASSERT_TRUE(watches.add(kSecond, "/busy", watch::kPersistent));
  ASSERT_TRUE(watches.add(kStopped, "/", watch::kRecursive));
  watches.trigger(EventType::data_changed, "/quiet", {});
  while (watches.event_bytes() <= 64 * kKiB) {
    ASSERT_EQ(watches.lagging_connections(), Watchers{});
    watches.trigger(EventType::data_changed, "/busy", {});
    server.fan_out();
    ASSERT_EQ(server.take_all(kSecond), 1);
  }
  EXPECT_EQ(watches.lagging_connections(), Watchers{kStopped});

  watches.remove_all(kStopped);
  while (watches.needs_clean_up()) {
    EXPECT_EQ(watches.lagging_connections(), Watchers{});
    watches.clean_up();
  }
  EXPECT_EQ(server.take_all(kFirst), 1);
  EXPECT_EQ(watches.event_bytes(), 0);
}

}  // namespace
}  // namespace covey::server
