// Clients contend for one read-write lock. A holder must have heard of its loss before a rival is
// granted; only a frozen one cannot, and then its deadline must have passed and its writes bounce.
// A client without extensions only guesses at its deadline, so it has the fence and nothing else.

#include <algorithm>
#include <vector>

#include "tests/sim/workloads/workload.hpp"

namespace covey::sim {
namespace {

using recipes::LockMode;

class Locks final : public Workload {
 public:
  explicit Locks(Stage& stage)
      : stage_(stage), timeline_(stage.world.timeline()), contenders_(stage.actors.size()) {
    stage.call(op::Create{"/fenced"});
  }

  void act(const Actor& actor) override {
    const Contender& contender = contenders_[actor.index];
    if (contender.phase == Phase::idle) {
      acquire(actor);
    } else if (contender.phase != Phase::waiting && contender.mode == LockMode::exclusive &&
               stage_.random.one_in(2)) {
      write_fenced(actor);
    } else if (contender.phase != Phase::waiting || stage_.random.one_in(20)) {
      release(actor);
    }
  }

  void audit() override {
    for (const Actor& actor : stage_.actors) {
      if (actor.process.running()) {
        actor.process.in_turn([&] { release(actor); });
      }
    }
    const Pending<recipes::Started> last;
    stage_.auditor.in_turn([&] {
      stage_.auditor.recipes().lock("/lock", LockMode::exclusive, "auditor", {.done = last}, {});
    });
    stage_.world.await("the lock, which everyone has released", [&] { return last.ready(); });
    timeline_.expect(last->ok() && last->token > last_token_, "the last grant failed or went back");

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
    recipes::RecipeId hold{};
    std::uint64_t attempt = 0;
    std::int64_t token = 0;
  };

  void acquire(const Actor& actor) {
    Contender& contender = contenders_[actor.index];
    contender.phase = Phase::waiting;
    contender.mode = stage_.random.one_in(4) ? LockMode::shared : LockMode::exclusive;
    const auto done = [this, &actor, &contender,
                       attempt = contender.attempt](const recipes::Started& started) {
      if (attempt == contender.attempt) {
        contender.phase = Phase::idle;
        if (started.ok()) {
          grant(actor, started.token);
        }
      }
    };
    const auto lost = [this, &actor, &contender](const client::Outcome& outcome) {
      timeline_.note(actor.process.name(), "loses the lock: {}", outcome.detail);
      timeline_.expect(contender.phase == Phase::holding, "{} lost a lock that it did not hold",
                       actor.process.name());
      ++stage_.tally["locks: lost"];
      contender.phase = Phase::lost;
    };
    const auto timeout =
        stage_.random.pick<Duration>({Duration{}, Milliseconds{300}, client::kForever});
    contender.hold = actor.process.recipes().lock("/lock", contender.mode, actor.process.name(),
                                                  {.timeout = timeout, .done = done}, lost);
  }

  void grant(const Actor& actor, std::int64_t token) {
    Contender& contender = contenders_[actor.index];
    timeline_.note(actor.process.name(), "takes the lock with token {:#x}", token);
    ++stage_.tally["locks: granted"];
    for (const Actor& rival : stage_.actors) {
      const bool shared =
          contender.mode == LockMode::shared && contenders_[rival.index].mode == LockMode::shared;
      timeline_.expect(shared || !is_sure(actor) || !is_sure(rival) || !believes_it_holds(rival),
                       "{} took the lock that {} holds", actor.process.name(),
                       rival.process.name());
    }
    if (contender.mode == LockMode::exclusive) {
      timeline_.expect(token > last_token_ || !is_sure(actor), "token {} was granted after {}",
                       token, last_token_);
      last_token_ = std::max(last_token_, token);
    }
    contender.phase = Phase::holding;
    contender.token = token;
  }

  static bool is_sure(const Actor& actor) {
    return actor.process.running() && actor.process.client().options().extensions;
  }

  [[nodiscard]] bool believes_it_holds(const Actor& actor) const {
    ClientProcess& process = actor.process;
    return contenders_[actor.index].phase == Phase::holding &&
           (!process.frozen() || process.now() < process.client().deadline());
  }

  void write_fenced(const Actor& actor) {
    const Contender& contender = contenders_[actor.index];
    actor.process.recipes().submit_fenced(
        contender.hold, op::SetData{"/fenced", ""}, {},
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
    timeline_.note(actor.process.name(), "lets go of the lock");
    actor.process.recipes().close(contender.hold);
    contender = {.attempt = contender.attempt + 1};
  }

  Stage& stage_;
  Timeline& timeline_;
  std::vector<Contender> contenders_;  // By actor.
  std::int64_t last_token_ = 0;
  std::map<Zxid, std::int64_t> fenced_writes_;
};

}  // namespace

std::unique_ptr<Workload> make_locks(Stage& stage) {
  return std::make_unique<Locks>(stage);
}

}  // namespace covey::sim
