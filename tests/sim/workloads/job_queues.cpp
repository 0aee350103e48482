// Clients put numbered jobs in one queue, take them, and finish them or give them back. No job may
// be lost, invented, finished twice or held twice at once. No job may stay free while a worker
// waits, and workers that have left may leave nothing behind.

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "core/base/codec.hpp"
#include "core/recipes/work_queue.hpp"
#include "tests/sim/workloads/workload.hpp"

namespace covey::sim {
namespace {

class JobQueues final : public Workload {
 public:
  explicit JobQueues(WorkloadContext& context)
      : context_(context), timeline_(context.world.timeline()), workers_(context.actors.size()) {}

  void act(const Actor& actor) override {
    const Worker& worker = workers_[actor.index];
    if (context_.random.one_in(4)) {
      put(actor);
    } else if (worker.phase == Phase::idle) {
      take(actor);
    } else if (worker.phase != Phase::waiting && context_.random.one_in(2)) {
      finish(actor);
    } else if (worker.phase != Phase::waiting || context_.random.one_in(10)) {
      release(actor);
    }
  }

  void verify() override {
    context_.world.await("the queue's calls to end", [this] {
      return !any_running([](const Worker& worker) { return worker.calls > 0; });
    });
    poll("a free job to reach an idle worker", [this] {
      return !any_running([](const Worker& worker) { return worker.phase == Phase::waiting; }) ||
             children("jobs").size() == children("held").size();
    });
    context_.in_turn_of_each([this](const Actor& actor) { release(actor); });
    for (const Actor& actor : context_.actors) {
      if (actor.process.running()) {
        context_.world.call(actor.process, op::Sync{});
      }
    }
    poll("the workers' nodes to go",
         [this] { return children("held").empty() && children("idle").empty(); });

    const std::multiset<std::uint64_t> left = jobs_left();
    for (const auto& [number, job] : jobs_) {
      const std::size_t most = job.put == Answer::no || job.finished == Answer::yes ? 0 : 1;
      const std::size_t least = job.put == Answer::yes && job.finished == Answer::no ? 1 : 0;
      timeline_.expect(left.count(number) >= least && left.count(number) <= most,
                       "job {} is in the queue {} times", number, left.count(number));
    }
  }

 private:
  enum class Phase : std::uint8_t { idle, waiting, holding, lost };
  enum class Answer : std::uint8_t { no, maybe, yes };

  struct Worker {
    Phase phase = Phase::idle;
    recipes::RecipeId hold{};
    std::uint64_t job = 0;
    std::uint64_t takes = 0;
    std::size_t calls = 0;
  };
  struct History {
    Answer put = Answer::maybe;
    Answer finished = Answer::no;
    std::size_t finishes_in_doubt = 0;
    std::int64_t token = 0;
  };

  void put(const Actor& actor) {
    const std::uint64_t number = jobs_.size() + 1;
    History& job = jobs_[number];
    Worker& worker = workers_[actor.index];
    ++worker.calls;
    const auto done = [&job, &worker](const client::Outcome& outcome) {
      --worker.calls;
      if (outcome.status != Status::outcome_unknown) {
        job.put = outcome.ok() ? Answer::yes : Answer::no;
      }
    };
    actor.process.recipes().put_job(
        kPath, context_.value_for(number), context_.random.pick({0, 0, 3, -3}), some_delay(),
        {context_.random.pick({Milliseconds{5}, Milliseconds{5000}}), done});
  }

  void take(const Actor& actor) {
    Worker& worker = workers_[actor.index];
    worker.phase = Phase::waiting;
    const auto done = [this, &actor, &worker,
                       take = ++worker.takes](const recipes::StartResult& taken) {
      if (take != worker.takes || worker.phase != Phase::waiting) {
        return;
      }
      worker.phase = Phase::idle;
      if (taken.ok()) {
        grant(actor, taken);
      }
    };
    const auto lost = [this, &worker](const client::Outcome& /*why*/) {
      ++context_.counters["work: jobs lost by their workers"];
      worker.phase = Phase::lost;
    };
    const auto timeout = context_.random.pick<Duration>(
        {Duration{}, Milliseconds{3}, Milliseconds{300}, client::kForever});
    worker.hold = actor.process.recipes().take_job(kPath, {timeout, done}, lost);
  }

  void grant(const Actor& actor, const recipes::StartResult& taken) {
    const std::uint64_t number = decode<std::uint64_t>(taken.data.value_or("")).value_or(0);
    timeline_.note(actor.process.name(), "takes job {} with token {:#x}", number, taken.token);
    timeline_.expect(jobs_.contains(number) && jobs_[number].put != Answer::no && taken.count > 0,
                     "job {} was taken, but never put", number);
    History& job = jobs_[number];
    job.put = Answer::yes;
    const bool is_held = std::ranges::any_of(context_.actors, [&](const Actor& rival) {
      const Worker& worker = workers_[rival.index];
      ClientProcess& process = rival.process;
      return rival.knows_its_deadline() && worker.phase == Phase::holding && worker.job == number &&
             (!process.frozen() || process.now() < process.client().session_deadline());
    });
    timeline_.expect(!actor.knows_its_deadline() ||
                         (!is_held && job.finished != Answer::yes && taken.token > job.token),
                     "{} took job {}, which is held or finished", actor.process.name(), number);
    job.token = std::max(job.token, taken.token);
    workers_[actor.index].phase = Phase::holding;
    workers_[actor.index].job = number;
  }

  void finish(const Actor& actor) {
    Worker& worker = workers_[actor.index];
    History& job = jobs_[worker.job];
    ++worker.calls;
    ++job.finishes_in_doubt;
    job.finished = std::max(job.finished, Answer::maybe);
    actor.process.recipes().finish_job(
        std::exchange(worker.hold, {}),
        [this, &worker, &job, number = worker.job](const client::Outcome& outcome) {
          --worker.calls;
          if (outcome.ok()) {
            ++context_.counters["work: jobs finished"];
            timeline_.expect(std::exchange(job.finished, Answer::yes) != Answer::yes,
                             "job {} was finished twice", number);
          } else if (outcome.status != Status::outcome_unknown && --job.finishes_in_doubt == 0) {
            job.finished = Answer::no;
          }
        });
    worker.phase = Phase::idle;
  }

  void release(const Actor& actor) {
    Worker& worker = workers_[actor.index];
    const recipes::RecipeId hold = std::exchange(worker.hold, {});
    if (worker.phase == Phase::holding && context_.random.one_in(2)) {
      actor.process.recipes().retry_job(hold, some_delay(), {});
    } else {
      actor.process.recipes().close(hold);
    }
    worker.phase = Phase::idle;
  }

  Duration some_delay() {
    return context_.random.one_in(4) ? context_.random.between(Milliseconds{1}, Milliseconds{900})
                                     : Duration{};
  }

  bool any_running(auto matches) const {
    return std::ranges::any_of(context_.actors, [&](const Actor& actor) {
      return actor.process.running() && matches(workers_[actor.index]);
    });
  }

  void poll(std::string_view what, auto condition) {
    const Duration end = context_.world.now() + World::kDefaultTimeout;
    while (!condition()) {
      timeline_.expect(context_.world.now() < end, "timed out waiting for {}", what);
      context_.world.run_for(Milliseconds{200});
    }
  }

  std::vector<std::string> children(std::string_view directory) {
    context_.call(op::Sync{});
    return context_.world.call(context_.verifier, op::GetChildren{text("{}/{}", kPath, directory)})
        .names;
  }

  std::multiset<std::uint64_t> jobs_left() {
    std::multiset<std::uint64_t> left;
    for (const std::string_view directory : {"delayed", "jobs"}) {
      for (const std::string& name : children(directory)) {
        const Reply node = context_.call(op::GetData{text("{}/{}/{}", kPath, directory, name)});
        const auto item = recipes::Item::parse(name, node.data.value_or(""));
        left.insert(decode<std::uint64_t>(item.data).value_or(0));
        timeline_.expect(node.stat.num_children == 0, "job {} still has a holder", name);
      }
    }
    return left;
  }

  static constexpr std::string_view kPath = "/queue";

  WorkloadContext& context_;
  Timeline& timeline_;
  std::vector<Worker> workers_;            // By actor.
  std::map<std::uint64_t, History> jobs_;  // By number.
};

}  // namespace

std::unique_ptr<Workload> make_job_queues(WorkloadContext& context) {
  return std::make_unique<JobQueues>(context);
}

}  // namespace covey::sim
