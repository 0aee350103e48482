// Clients contend for one read-write lock, semaphore or leadership. A holder must learn of its loss
// before a rival is granted its place. A frozen holder cannot learn, so its deadline must have
// passed and its fenced writes must fail. A client without extensions only estimates its deadline,
// so only the fence is checked for it.

#include <algorithm>
#include <vector>

#include "tests/sim/workloads/workload.hpp"

namespace covey::sim {
namespace {

using recipes::LockMode;
using recipes::RecipeId;

enum class Kind : std::uint8_t { lock, semaphore, election };

constexpr std::int32_t kPermits = 2;

class Holds final : public Workload {
 public:
  Holds(WorkloadContext& context, Kind kind, std::string_view name)
      : context_(context),
        timeline_(context.world.timeline()),
        kind_(kind),
        path_(text("/{}", name)),
        fenced_path_(text("/{}-fenced", name)),
        granted_(context.counters[text("work: {} holds granted", name)]),
        lost_(context.counters[text("work: {} holds lost", name)]),
        contenders_(context.actors.size()),
        leader_views_(context.actors.size()) {
    context.call(op::Create{fenced_path_});
  }

  void act(const Actor& actor) override {
    const Contender& contender = contenders_[actor.index];
    if (kind_ == Kind::election && leader_views_[actor.index] == RecipeId{}) {
      watch_leader(actor);
    } else if (contender.phase == Phase::idle) {
      acquire(actor);
    } else if (contender.phase != Phase::waiting && is_exclusive(contender) &&
               context_.random.one_in(2)) {
      write_fenced(actor);
    } else if (contender.phase != Phase::waiting || context_.random.one_in(20)) {
      release(actor);
    }
  }

  void verify() override {
    context_.in_turn_of_each([this](const Actor& actor) { release(actor); });
    for (std::int32_t left = max_holders(); left > 0; --left) {
      const Pending<recipes::StartResult> last;
      context_.verifier.in_turn(
          [&] { contend(context_.verifier, LockMode::exclusive, {.done = last}, {}); });
      context_.world.await(text("{}, which everyone has released", path_),
                           [&] { return last.ready(); });
      timeline_.expect(last->ok() && last->token > last_token_,
                       "the last grant of {} failed or went back", path_);
      last_token_ = last->token;
    }
    await_leader_views();

    std::int64_t newest = 0;
    for (const auto& [zxid, token] : fenced_writes_) {
      timeline_.expect(token >= newest, "token {} wrote at zxid {:#x}, after token {} had written",
                       token, raw(zxid), newest);
      newest = token;
    }
  }

 private:
  enum class Phase : std::uint8_t { idle, waiting, holding, lost };

  struct Contender {
    Phase phase = Phase::idle;
    LockMode mode = LockMode::exclusive;
    RecipeId hold{};
    std::uint64_t attempt = 0;
    std::int64_t token = 0;
  };

  [[nodiscard]] std::int32_t max_holders() const { return kind_ == Kind::semaphore ? kPermits : 1; }
  [[nodiscard]] bool is_exclusive(const Contender& contender) const {
    return max_holders() == 1 && contender.mode == LockMode::exclusive;
  }

  RecipeId contend(ClientProcess& process, LockMode mode, const recipes::StartOptions& start,
                   const recipes::OnOutcome& lost) {
    recipes::Recipes& recipes = process.recipes();
    switch (kind_) {
      case Kind::lock: return recipes.lock(path_, mode, process.name(), start, lost);
      case Kind::semaphore: return recipes.semaphore(path_, kPermits, process.name(), start, lost);
      default: return recipes.lead(path_, process.name(), start, lost);
    }
  }

  void acquire(const Actor& actor) {
    Contender& contender = contenders_[actor.index];
    contender.phase = Phase::waiting;
    contender.mode =
        kind_ == Kind::lock && context_.random.one_in(4) ? LockMode::shared : LockMode::exclusive;
    const auto done = [this, &actor, &contender,
                       attempt = contender.attempt](const recipes::StartResult& started) {
      if (attempt == contender.attempt) {
        contender.phase = Phase::idle;
        if (started.ok()) {
          grant(actor, started.token);
        }
      }
    };
    const auto lost = [this, &actor, &contender](const client::Outcome& outcome) {
      timeline_.note(actor.process.name(), "hears that {}", outcome.detail);
      timeline_.expect(contender.phase == Phase::holding, "{} lost {}, which it did not hold",
                       actor.process.name(), path_);
      ++lost_;
      contender.phase = Phase::lost;
    };
    const auto timeout =
        context_.random.pick<Duration>({Duration{}, Milliseconds{300}, client::kForever});
    contender.hold =
        contend(actor.process, contender.mode, {.timeout = timeout, .done = done}, lost);
  }

  void grant(const Actor& actor, std::int64_t token) {
    Contender& contender = contenders_[actor.index];
    timeline_.note(actor.process.name(), "takes {} with token {:#x}", path_, token);
    ++granted_;
    const auto rivals = std::ranges::count_if(context_.actors, [&](const Actor& rival) {
      const bool shared =
          contender.mode == LockMode::shared && contenders_[rival.index].mode == LockMode::shared;
      return !shared && rival.knows_its_deadline() && believes_it_holds(rival);
    });
    timeline_.expect(rivals < max_holders() || !actor.knows_its_deadline(),
                     "{} took {}, which others hold", actor.process.name(), path_);
    if (is_exclusive(contender)) {
      timeline_.expect(token > last_token_ || !actor.knows_its_deadline(),
                       "token {} was granted after {}", token, last_token_);
      last_token_ = std::max(last_token_, token);
      record_owner(token, actor.process.name());
    }
    contender.phase = Phase::holding;
    contender.token = token;
  }

  [[nodiscard]] bool believes_it_holds(const Actor& actor) const {
    ClientProcess& process = actor.process;
    return contenders_[actor.index].phase == Phase::holding &&
           (!process.frozen() || process.now() < process.client().session_deadline());
  }

  void write_fenced(const Actor& actor) {
    const Contender& contender = contenders_[actor.index];
    actor.process.recipes().submit_fenced(
        contender.hold, op::SetData{fenced_path_, ""}, {},
        [this, token = contender.token, lost = contender.phase == Phase::lost](const Reply& reply) {
          timeline_.expect(!lost || reply.status == Status::lock_lost,
                           "a write under a lost hold ended with {}", name_of(reply.status));
          if (reply.ok()) {
            fenced_writes_[reply.stat.mzxid] = token;
          }
        });
  }

  void release(const Actor& actor) {
    Contender& contender = contenders_[actor.index];
    timeline_.note(actor.process.name(), "lets go of {}", path_);
    actor.process.recipes().close(contender.hold);
    contender = {.attempt = contender.attempt + 1};
  }

  static std::int64_t token_in(const recipes::ViewEntry& leader) {
    return static_cast<std::int64_t>(raw(leader.stat.czxid));
  }

  void record_owner(std::int64_t token, std::string_view name) {
    const std::string& known = owners_.try_emplace(token, name).first->second;
    timeline_.expect(known == name, "token {} belongs to {} and to {}", token, known, name);
  }

  void watch_leader(const Actor& actor) {
    leader_views_[actor.index] = actor.process.recipes().watch_leader(
        path_, {}, [this, &actor, newest = std::int64_t{0}](const recipes::View& view) mutable {
          for (const auto& [path, leader] : view.entries) {
            timeline_.expect(token_in(*leader) >= std::exchange(newest, token_in(*leader)),
                             "{} saw an earlier leader come back", actor.process.name());
            record_owner(newest, leader->data.value_or(""));
          }
        });
  }

  void await_leader_views() {
    for (const Actor& actor : context_.actors) {
      const RecipeId id = leader_views_[actor.index];
      if (actor.process.running() && id != RecipeId{}) {
        context_.world.await("everyone to see the last leader", [&] {
          const recipes::View* view = actor.process.recipes().view(id);
          return view != nullptr && view->entries.size() == 1 &&
                 token_in(*view->entries.begin()->second) == last_token_;
        });
      }
    }
  }

  WorkloadContext& context_;
  Timeline& timeline_;
  Kind kind_;
  std::string path_;
  std::string fenced_path_;
  std::uint64_t& granted_;
  std::uint64_t& lost_;
  std::vector<Contender> contenders_;   // By actor.
  std::vector<RecipeId> leader_views_;  // By actor.
  std::int64_t last_token_ = 0;
  std::map<std::int64_t, std::string> owners_;  // By token.
  std::map<Zxid, std::int64_t> fenced_writes_;
};

}  // namespace

std::unique_ptr<Workload> make_locks(WorkloadContext& context) {
  return std::make_unique<Holds>(context, Kind::lock, "lock");
}

std::unique_ptr<Workload> make_semaphores(WorkloadContext& context) {
  return std::make_unique<Holds>(context, Kind::semaphore, "semaphore");
}

std::unique_ptr<Workload> make_elections(WorkloadContext& context) {
  return std::make_unique<Holds>(context, Kind::election, "leadership");
}

}  // namespace covey::sim
