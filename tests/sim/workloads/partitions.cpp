// Clients join and leave the members that share out partitions, and are sometimes slow to let go.
// No partition may have two owners, in the sense of holds.cpp. Once the faults have stopped, each
// must have one, and the shares must be even.

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "core/protocol/path.hpp"
#include "tests/sim/workloads/workload.hpp"

namespace covey::sim {
namespace {

using recipes::RecipeId;

constexpr std::string_view kPartitionsPath = "/partitions";
constexpr std::int32_t kPartitionCount = 5;

class Partitions final : public Workload {
 public:
  explicit Partitions(WorkloadContext& context)
      : context_(context), timeline_(context.world.timeline()), members_(context.actors.size()) {
    for (std::int32_t partition = 0; partition < kPartitionCount; ++partition) {
      context.call(op::Create{cursor_of(partition)});
    }
  }

  void act(const Actor& actor) override {
    const Member& member = members_[actor.index];
    if (member.id == RecipeId{}) {
      join(actor, context_.random.one_in(8) ? kPartitionCount + 1 : kPartitionCount);
    } else if (context_.random.one_in(12)) {
      leave(actor);
    } else if (context_.random.one_in(2)) {
      follow_view(actor);
    } else {
      write_fenced(actor);
    }
  }

  void verify() override {
    prompt_ = true;
    context_.in_turn_of_each([this](const Actor& actor) { follow_view(actor); });
    context_.world.await("each partition to have an owner, and even shares",
                         [this] { return is_settled(); });
    context_.in_turn_of_each([this](const Actor& actor) { leave(actor); });

    for (const auto& [partition, writes] : fenced_writes_) {
      timeline_.expect(std::ranges::is_sorted(writes, {}, &Writes::value_type::second),
                       "an owner of partition {} wrote after its successor", partition);
    }
  }

 private:
  struct Owned {
    std::int64_t token;
    RecipeId hold;
    bool lost = false;
  };
  struct Member {
    RecipeId id{};
    std::uint64_t attempt = 0;
    std::map<std::int32_t, std::int64_t> view;  // The values are tokens.
    std::map<std::int32_t, Owned> owned;
  };
  using Writes = std::map<Zxid, std::int64_t>;  // The values are tokens.

  static std::string cursor_of(std::int32_t partition) { return text("/cursor{}", partition); }

  // A member with the wrong count leaves as soon as it has joined.
  void join(const Actor& actor, std::int32_t count) {
    Member& member = members_[actor.index];
    const auto joined = [=, this, &actor, &member,
                         attempt = member.attempt](const client::Outcome& outcome) {
      if (attempt == member.attempt && (!outcome.ok() || count != kPartitionCount)) {
        leave(actor);
      }
    };
    const auto changed = [this, &actor, &member](const recipes::View& view) {
      member.view.clear();
      for (const auto& [path, entry] : view.entries) {
        member.view[std::stoi(std::string(protocol::name_of(path)))] =
            static_cast<std::int64_t>(raw(entry->stat.czxid));
      }
      if (prompt_ || context_.random.one_in(2)) {
        follow_view(actor);
      }
    };
    const auto timeout =
        context_.random.pick<Duration>({Duration{}, Milliseconds{300}, client::kForever});
    member.id = actor.process.recipes().join_partitions(
        kPartitionsPath, count, actor.process.name(), {timeout, joined}, changed);
  }

  void leave(const Actor& actor) {
    Member& member = members_[actor.index];
    actor.process.recipes().close(std::exchange(member.id, {}));
    ++member.attempt;
    member.view.clear();
    follow_view(actor);
  }

  void follow_view(const Actor& actor) {
    Member& member = members_[actor.index];
    std::erase_if(member.owned, [&](const auto& held) {
      const auto entry = member.view.find(held.first);
      const bool goes = entry == member.view.end() || entry->second != held.second.token;
      if (goes) {
        timeline_.note(actor.process.name(), "lets go of partition {}", held.first);
        actor.process.recipes().close(held.second.hold);
      }
      return goes;
    });
    for (const auto& [partition, token] : member.view) {
      if (!member.owned.contains(partition)) {
        take(actor, partition, token);
      }
    }
  }

  void take(const Actor& actor, std::int32_t partition, std::int64_t token) {
    Member& member = members_[actor.index];
    const RecipeId hold = actor.process.recipes().take_partition(
        member.id, partition, token,
        [&member, partition](const client::Outcome&) { member.owned.at(partition).lost = true; });
    if (hold == RecipeId{}) {
      return;
    }
    timeline_.note(actor.process.name(), "takes partition {} with token {:#x}", partition, token);
    ++context_.counters["work: partitions taken"];
    for (const Actor& rival : context_.actors) {
      timeline_.expect(
          !actor.knows_its_deadline() || !rival.knows_its_deadline() || !owns(rival, partition),
          "{} took partition {}, which {} owns", actor.process.name(), partition,
          rival.process.name());
    }
    member.owned.emplace(partition, Owned{token, hold});
  }

  [[nodiscard]] bool owns(const Actor& actor, std::int32_t partition) const {
    ClientProcess& process = actor.process;
    const auto& owned = members_[actor.index].owned;
    return process.running() && owned.contains(partition) && !owned.at(partition).lost &&
           (!process.frozen() || process.now() < process.client().session_deadline());
  }

  void write_fenced(const Actor& actor) {
    for (const auto& [partition, held] : members_[actor.index].owned) {
      actor.process.recipes().submit_fenced(
          held.hold, op::SetData{cursor_of(partition), ""}, {},
          [&writes = fenced_writes_[partition], token = held.token](const Reply& reply) {
            if (reply.ok()) {
              writes[reply.stat.mzxid] = token;
            }
          });
    }
  }

  [[nodiscard]] bool is_settled() const {
    std::vector<std::size_t> sizes;
    for (const Actor& actor : context_.actors) {
      if (actor.process.running() && members_[actor.index].id != RecipeId{}) {
        sizes.push_back(members_[actor.index].owned.size());
      }
    }
    if (sizes.empty()) {
      return true;
    }
    for (std::int32_t partition = 0; partition < kPartitionCount; ++partition) {
      const auto is_owner = [&](const Actor& actor) { return owns(actor, partition); };
      if (std::ranges::count_if(context_.actors, is_owner) != 1) {
        return false;
      }
    }
    return std::ranges::max(sizes) - std::ranges::min(sizes) <= 1;
  }

  WorkloadContext& context_;
  Timeline& timeline_;
  std::vector<Member> members_;  // By actor.
  std::map<std::int32_t, Writes> fenced_writes_;
  bool prompt_ = false;  // Every member now follows its view at once.
};

}  // namespace

std::unique_ptr<Workload> make_partitions(WorkloadContext& context) {
  return std::make_unique<Partitions>(context);
}

}  // namespace covey::sim
