// Contenders under random faults. --gtest_repeat=N with --gtest_shuffle tries other seeds, and
// --gtest_random_seed replays one.

#include <algorithm>

#include "tests/core/recipes/recipe_fixture.hpp"

namespace covey::recipes {
namespace {

using namespace std::chrono_literals;

constexpr std::int32_t kPermits = 2;

enum class Kind : std::uint8_t { writer, reader, lessee };

struct Contender {
  ClientProcess* client;
  Kind kind = Kind::writer;
  RecipeProbe* use = nullptr;
};

std::uint64_t seed() {
  return GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 1;
}

class Chaos : public RecipeTest {
 protected:
  Chaos()
      : RecipeTest({.seed = seed(), .server = {.reap_interval = 200ms}, .max_drift_ppm = 10'000}) {}

  void act(Contender& contender) {
    if (contender.use != nullptr) {
      if (contender.use->started.ready() || world.random().one_in(10)) {
        grants += contender.use->active() ? 1 : 0;
        std::exchange(contender.use, nullptr)->close();
      }
      return;
    }
    const auto timeout = world.random().pick<Duration>({0s, 1ms, 30ms, kForever, kForever});
    contender.kind = world.random().pick({Kind::writer, Kind::reader, Kind::lessee});
    const LockMode mode = contender.kind == Kind::reader ? LockMode::shared : LockMode::exclusive;
    contender.use = contender.kind == Kind::lessee
                        ? &lease(*contender.client, kPermits, timeout)
                        : &lock(*contender.client, "/lock", timeout, mode);
  }

  void inject_fault(ClientProcess& client) {
    ServerProcess& server = world.random().pick(world.servers());
    switch (world.random().below(8)) {
      case 0:
        server.kill();
        server.start();
        break;
      case 1: world.isolate(server); break;
      case 2: world.isolate(client); break;
      case 3: drop_replies(client); break;
      case 4:
        if (client.socket() != nullptr) {
          client.socket()->reset();
        }
        break;
      case 5: run_checked(world.random().between(0s, 6s)); break;
      default: world.heal();
    }
  }

  // Checks after every simulated event that the clients which believe they hold are compatible.
  void run_checked(Duration time) {
    const auto count = [this](Kind kind) {
      return std::ranges::count_if(contenders, [kind](const Contender& one) {
        return one.kind == kind && one.use != nullptr && one.use->active();
      });
    };
    const auto overlap = [&] {
      return count(Kind::lessee) > kPermits ||
             count(Kind::writer) > (count(Kind::reader) > 0 ? 0 : 1);
    };
    EXPECT_FALSE(world.run_until(overlap, time));
  }

  std::vector<Contender> contenders;
  int grants = 0;
};
INSTANTIATE_TEST_SUITE_P(Extensions, Chaos, testing::Bool());

TEST_P(Chaos, HoldersNeverOverlapAndNothingIsLeftBehind) {
  std::vector<RecipeProbe*> lasting;
  for (int count = 0; count < 4; ++count) {
    ClientProcess& client = connect({}, {.session_timeout = 4s});
    contenders.insert(contenders.end(), 2, {&client});
    lasting.push_back(&ready(register_instance(client, {"worker", client.name()})));
  }
  RecipeProbe& view = ready(watch_service(*contenders.front().client, "worker"));

  for (int step = 0; step < 4000 && !HasFailure(); ++step) {
    act(world.random().pick(contenders));
    if (world.random().one_in(15)) {
      inject_fault(*world.random().pick(contenders).client);
    }
    run_checked(world.random().between(0us, world.random().one_in(10) ? 200ms : 2ms));
  }
  EXPECT_GT(grants, 50);

  world.heal();
  for (const Contender& contender : contenders) {
    if (contender.use != nullptr) {
      contender.use->close();
    }
  }
  world.run_for(15s);
  EXPECT_EQ(view.values().size(), 4U);
  EXPECT_FALSE(view.views.back().stale);
  EXPECT_EQ(world.await_leader().report().ephemerals, 4U);

  view.close();
  std::ranges::for_each(lasting, &RecipeProbe::close);
  settle();
  for (const Contender& contender : contenders) {
    EXPECT_EQ(contender.client->recipes().open_count(), 0U);
    EXPECT_EQ(contender.client->client().open_items(), 0U);
  }
}

}  // namespace
}  // namespace covey::recipes
