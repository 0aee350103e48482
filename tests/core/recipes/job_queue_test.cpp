#include <algorithm>
#include <set>

#include "core/base/text.hpp"
#include "tests/core/recipes/recipe_fixture.hpp"

namespace covey::recipes {
namespace {

using namespace std::chrono_literals;

class JobQueue : public RecipeTest {
 protected:
  static Pending<StartResult> begin_put(ClientProcess& client, BytesView data,
                                        std::int32_t priority = 0, Duration delay = {}) {
    Pending<StartResult> done;
    client.in_turn([&] { client.recipes().put_job("/q", data, priority, delay, {.done = done}); });
    return done;
  }
  void put(ClientProcess& client, BytesView data, std::int32_t priority = 0, Duration delay = {}) {
    EXPECT_TRUE(is_ok(world.await(begin_put(client, data, priority, delay))));
  }
  RecipeProbe& take(ClientProcess& client, Duration timeout = kForever) {
    RecipeProbe& job = takes.emplace_back(RecipeProbe{&client});
    client.in_turn(
        [&] { job.id = client.recipes().take_job("/q", {timeout, job.started}, job.lost); });
    return job;
  }
  static Pending<Outcome> finish(const RecipeProbe& job) {
    Pending<Outcome> done;
    job.client->in_turn([&] { job.client->recipes().finish_job(job.id, done); });
    return done;
  }
  // Finishes every job that is ready, and returns their data.
  std::string drain(ClientProcess& client) {
    std::string taken;
    for (RecipeProbe* job = &take(client, {}); outcome(*job).ok(); job = &take(client, {})) {
      taken += job->started->data.value_or("");
      EXPECT_TRUE(is_ok(world.await(finish(*job))));
    }
    return taken;
  }
  std::uint64_t total(std::uint64_t client::Counts::* count) {
    std::uint64_t sum = 0;
    for (ClientProcess& client : world.clients()) {
      sum += client.client().counts().*count;
    }
    return sum;
  }

  std::deque<RecipeProbe> takes;
};
INSTANTIATE_TEST_SUITE_P(Extensions, JobQueue, testing::Bool());

TEST_P(JobQueue, PutsThatOverlapKeepTheirOrderWhileTheQueueIsCreated) {
  ClientProcess& client = connect();
  std::string expected;
  Pending<StartResult> last;
  for (int number = 0; number < 100; ++number) {
    expected += text("{} ", number);
    last = begin_put(client, text("{} ", number));
    world.run_for(300us);
  }
  EXPECT_TRUE(is_ok(world.await(last)));
  settle();
  EXPECT_EQ(drain(client), expected);
}

TEST_P(JobQueue, ALaterCallDoesNotOvertakeAClientsFirstPuts) {
  ClientProcess& client = connect();
  client.in_turn([&] {
    client.recipes().put_job("/q", "a", 0, {}, {});
    client.recipes().put_job("/q", "b", 0, {}, {});
  });
  EXPECT_EQ(world.call(client, op::GetChildren{"/q/jobs"}).names.size(), 2U);
}

TEST_P(JobQueue, ARetryThatTheServersRefuseSaysSo) {
  ClientProcess& client = connect();
  put(client, "a");
  const std::vector<client::Acl> acl{{protocol::permission::kRead, "world", "anyone"}};
  EXPECT_TRUE(is_ok(call(op::SetAcl{"/q/delayed", acl})));
  const RecipeProbe& job = ready(take(client));
  const Pending<Outcome> retried;
  client.in_turn([&] { client.recipes().retry_job(job.id, 60s, retried); });
  EXPECT_EQ(world.await(retried).status, Status::no_auth);
  EXPECT_EQ(drain(client), "a");
}

TEST_P(JobQueue, ServesByPriorityAndThenInOrder) {
  ClientProcess& client = connect();
  put(client, "e", -1000);
  put(client, "c");
  put(client, "a", 1000);
  put(connect(), "d");
  put(client, "7\nb", 1);
  EXPECT_EQ(drain(connect()), "a7\nbcde");
  EXPECT_EQ(call(op::CountDescendants{"/q"}).count, 3);
}

TEST_P(JobQueue, RefusesBadArguments) {
  ClientProcess& client = connect();
  EXPECT_TRUE(is(world.await(begin_put(client, "", 1001)), Status::bad_arguments, "priority"));
  EXPECT_TRUE(is(world.await(begin_put(client, "", 0, -1ms)), Status::bad_arguments, "delay"));
  EXPECT_TRUE(is(world.await(begin_put(client, Bytes(1'040'000, 'x'))), Status::too_large));
  EXPECT_TRUE(is(world.await(finish(ready(lock(client)))), Status::bad_arguments));
}

TEST_P(JobQueue, ADelayedJobComesWhenItIsDueWithoutPolling) {
  ClientProcess& producer = connect();
  const Duration began = world.now();
  put(producer, "later", 7, 5s);
  put(producer, "never", 9, 1h);
  RecipeProbe& job = take(connect());
  settle();
  const std::uint64_t calls = total(&client::Counts::calls);
  world.run_for(4s);
  EXPECT_EQ(total(&client::Counts::calls), calls);
  EXPECT_EQ(outcome(job).data, "later");
  EXPECT_GE(world.now() - began, 5s);
  EXPECT_LT(world.now() - began, 5200ms);
  EXPECT_TRUE(children("/q/jobs").front().starts_with("3e1-")) << "It keeps its priority.";
}

TEST_P(JobQueue, AJobThatKeepsFailingLetsOthersThrough) {
  ClientProcess& client = connect();
  put(client, "poison", 5);
  put(client, "good");
  for (const std::int64_t attempt : {1, 2}) {
    RecipeProbe& job = take(client);
    EXPECT_EQ(outcome(job).count, attempt);
    EXPECT_TRUE(is_ok(world.await(job.close())));
  }
  EXPECT_EQ(drain(client), "good");
  EXPECT_EQ(outcome(take(client)).count, 3);
}

TEST_P(JobQueue, ALostJobGoesToTheNextWorker) {
  put(connect(), "a");
  RecipeProbe& first = ready(take(connect()));
  RecipeProbe& second = take(connect());
  settle();
  EXPECT_FALSE(second.started.ready());
  expire(*first.client);
  EXPECT_EQ(outcome(second).count, 2);
  EXPECT_GT(second.started->token, first.started->token);
  world.await(first.lost);
  EXPECT_TRUE(is(world.await(finish(first)), Status::lock_lost));

  // An operator frees a job by deleting its holder's node.
  call(op::Remove{second.started->node});
  world.await(second.lost);
  EXPECT_EQ(outcome(take(*first.client)).count, 3);
}

TEST_P(JobQueue, ACancelledTakeLeavesNothingWhereverItStops) {
  ClientProcess& client = connect();
  EXPECT_TRUE(is(outcome(take(client, 100ms)), Status::timeout, "a job"));
  put(client, "a");
  for (Duration wait{}; wait < 12ms; wait += 300us) {
    RecipeProbe& job = take(client);
    world.run_for(wait);
    client.in_turn([&] { client.recipes().decline_job(job.id); });
    world.await("the cleanup", [&] { return client.recipes().open_count() == 0; });
  }
  EXPECT_TRUE(children("/q/held").empty() && children("/q/idle").empty());
  EXPECT_EQ(outcome(take(client)).count, 1);
}

TEST_P(JobQueue, LostRepliesRepeatNothing) {
  ClientProcess& client = connect();
  put(client, "a");
  drop_replies(client);
  EXPECT_EQ(world.await(begin_put(client, "b")).status,
            GetParam() ? Status::ok : Status::outcome_unknown);
  RecipeProbe& job = ready(take(client));
  drop_replies(client);
  const auto finished = finish(job);
  settle();
  client.socket()->reset();
  EXPECT_TRUE(is_ok(world.await(finished)));
  EXPECT_EQ(drain(client), "b");
}

TEST_P(JobQueue, AFinishThatIsCutOffSaysSo) {
  put(connect(), "a");
  RecipeProbe& job = ready(take(connect()));
  cut_off(*job.client);
  EXPECT_TRUE(is(world.await(finish(job)), Status::outcome_unknown));
  EXPECT_EQ(outcome(take(connect())).data, "a");
}

TEST_P(JobQueue, KeepsItsOrderWhenSequenceNumbersRunOut) {
  ClientProcess& client = connect();
  Recipes short_of_numbers(client.client(), {.sequence_limit = 1});
  for (const BytesView data : {"a", "b", "c"}) {
    const Pending<StartResult> done;
    client.in_turn([&] { short_of_numbers.put_job("/q", data, 0, {}, {.done = done}); });
    EXPECT_TRUE(is_ok(world.await(done)));
  }
  put(connect(), "d");
  EXPECT_TRUE(children("/q/jobs").back().starts_with("3e8-z"));
  EXPECT_EQ(drain(client), "abcd");
}

TEST_P(JobQueue, APutWakesOneIdleWorker) {
  ClientProcess& producer = connect();
  put(producer, "first");  // This one also creates the queue.
  EXPECT_EQ(drain(producer), "first");
  takes.clear();
  const std::size_t workers = GetParam() ? 1000 : 20;
  std::vector<ClientProcess*> clients;
  for (std::size_t index = 0; index < workers; ++index) {
    clients.push_back(index < 50 ? &connect() : clients[index % 50]);
    take(*clients.back());
  }
  world.run_for(2s);
  const std::uint64_t events = total(&client::Counts::watch_events);
  const std::uint64_t calls = total(&client::Counts::calls);
  put(producer, "a");
  settle();
  EXPECT_EQ(std::ranges::count_if(takes, &RecipeProbe::active), 1);
  // The worker hears of the job and of its own claim. The next one takes over the watch.
  EXPECT_LE(total(&client::Counts::watch_events) - events, 3U);
  EXPECT_LE(total(&client::Counts::calls) - calls, 15U);
}

TEST_P(JobQueue, BusyWorkersSeldomRaceForTheSameJob) {
  constexpr std::size_t kJobs = 1200;
  ClientProcess& producer = connect();
  put(producer, "first");
  for (std::size_t number = 1; number < kJobs; ++number) {
    begin_put(producer, text("{}", number));
  }
  std::set<Bytes> taken;
  std::size_t finished = 0;
  std::function<void(Recipes&)> work = [&](Recipes& recipes) {
    const auto id = std::make_shared<RecipeId>();
    const auto done = [&, id](const StartResult& job) {
      EXPECT_TRUE(taken.insert(job.data.value_or("")).second);
      recipes.finish_job(*id, [&](const Outcome& /*outcome*/) {
        ++finished;
        work(recipes);
      });
    };
    *id = recipes.take_job("/q", {.done = done}, {});
  };
  std::vector<ClientProcess*> workers(12);
  std::ranges::generate(workers, [this] { return &connect(); });
  settle();
  const Zxid before = call(op::Create{"/before"}).stat.czxid;
  for (ClientProcess* worker : workers) {
    worker->in_turn([&] { work(worker->recipes()); });
  }
  world.await("the jobs", [&] { return finished == kJobs; });
  // A claim and a finish are two writes. Racing for the first job would take thirteen.
  EXPECT_LT(raw(call(op::Create{"/after"}).stat.czxid) - raw(before), kJobs * 5 / 2);
}

}  // namespace
}  // namespace covey::recipes
