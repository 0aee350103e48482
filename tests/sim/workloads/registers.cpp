// Clients set, compare-and-set and read a few shared nodes. Every value is unique, and each reply
// carries a version and a zxid, so the replies must fit together into one history. A read must be
// at least as new as all that its client has seen. After a sync, it must be as new as all that any
// client had seen.

#include <algorithm>
#include <array>
#include <vector>

#include "tests/sim/workloads/workload.hpp"

namespace covey::sim {
namespace {

constexpr std::array<std::string_view, 2> kPaths{kFirstRegister, "/register1"};

class Registers final : public Workload {
 public:
  explicit Registers(WorkloadContext& context)
      : context_(context),
        timeline_(context.world.timeline()),
        client_views_(context.actors.size()) {
    for (std::size_t key = 0; key < kPaths.size(); ++key) {
      writes_.push_back({.key = key, .status = Status::ok});
      const Bytes value = context.value_for(key);
      record(key, context.call(op::Create{kPaths.at(key), value}).stat);
    }
  }

  void act(const Actor& actor) override {
    const std::size_t key = context_.random.below(kPaths.size());
    if (context_.max_padding >= 64 * kKiB && context_.random.one_in(10)) {
      flood(actor, key);
      return;
    }
    switch (context_.random.between(actor.only_reads ? 2 : 0, 3)) {
      case 0: write(actor, key, protocol::kAnyVersion); break;
      case 1: write(actor, key, client_views_[actor.index].versions.at(key)); break;
      case 2: read(actor, key, std::make_shared<Zxid>()); break;
      default: sync_and_read(actor, key);
    }
  }

  void verify() override {
    for (std::size_t key = 0; key < kPaths.size(); ++key) {
      const Reply last = context_.call(op::GetData{kPaths.at(key)});
      record(number_in(last), last.stat);
      reads_.push_back({context_.verifier.name(), key, last.stat.mzxid, newest_seen_});
      check_count(key, last.stat.version);
    }
    for (const Read& read : reads_) {
      const auto& history = histories_.at(read.key);
      const auto missed = history.upper_bound(read.found);
      if (missed != history.end()) {
        timeline_.expect(missed->first > read.floor,
                         "{} read {} as of zxid {:#x}, and missed its change at {:#x}", read.reader,
                         kPaths.at(read.key), raw(read.found), raw(missed->first));
      }
    }
  }

 private:
  struct Write {
    std::size_t key;
    std::int32_t expected = protocol::kAnyVersion;
    Status status = Status::outcome_unknown;
    Zxid applied_at{};  // It is zero until a client sees the write.
  };
  struct State {
    std::int32_t version;
    std::size_t write;

    bool operator==(const State&) const = default;
  };
  struct Read {
    std::string_view reader;
    std::size_t key;
    Zxid found;
    Zxid floor;  // The read had to reflect every change up to here.
  };
  struct ClientView {
    Zxid newest{};
    std::array<std::int32_t, kPaths.size()> versions{};
  };

  void write(const Actor& actor, std::size_t key, std::int32_t expected) {
    const std::size_t number = writes_.size();
    writes_.push_back({.key = key, .expected = expected});
    const Bytes value = context_.value_for(number);
    context_.submit(actor, op::SetData{kPaths.at(key), value, expected}, {},
                    [this, &actor, number, floor = newest_seen_](const Reply& reply) {
                      timeline_.note(actor.process.name(), "set {}: {} at zxid {:#x}", number,
                                     name_of(reply.status), raw(reply.stat.mzxid));
                      writes_[number].status = reply.status;
                      if (reply.ok()) {
                        timeline_.expect(reply.stat.mzxid > floor, "set {} landed in the past",
                                         number);
                        learn(actor, number, reply.stat);
                      }
                    });
  }

  // Causes more large replies than a server will queue, then sends more requests than it will read.
  void flood(const Actor& actor, std::size_t key) {
    for (int left = 16; left > 0; --left) {
      read(actor, key, std::make_shared<Zxid>());
    }
    for (int left = 2; left > 0; --left) {
      context_.submit(actor, op::Exists{"/" + std::string(50 * kKiB, 'p')}, {},
                      [](const Reply&) {});
    }
  }

  // The read is sent at once. The sync constrains it only if the sync succeeds.
  void sync_and_read(const Actor& actor, std::size_t key) {
    const auto floor = std::make_shared<Zxid>();
    context_.submit(actor, op::Sync{}, {}, [floor, seen = newest_seen_](const Reply& reply) {
      *floor = reply.ok() ? seen : Zxid{};
    });
    read(actor, key, floor);
  }

  void read(const Actor& actor, std::size_t key, const std::shared_ptr<Zxid>& floor) {
    context_.submit(actor, op::GetData{kPaths.at(key)}, {}, [=, this, &actor](const Reply& reply) {
      timeline_.expect(reply.status != Status::no_node, "{} is gone", kPaths.at(key));
      if (reply.ok()) {
        timeline_.note(actor.process.name(), "read set {} of zxid {:#x} in {}", number_in(reply),
                       raw(reply.stat.mzxid), kPaths.at(key));
        reads_.push_back({actor.process.name(), key, reply.stat.mzxid,
                          std::max(*floor, client_views_[actor.index].newest)});
        learn(actor, number_in(reply), reply.stat);
      }
    });
  }

  void learn(const Actor& actor, std::size_t number, const protocol::Stat& stat) {
    ClientView& view = client_views_[actor.index];
    view.newest = std::max(view.newest, stat.mzxid);
    view.versions.at(writes_.at(number).key) = stat.version;
    record(number, stat);
  }

  void record(std::size_t number, const protocol::Stat& stat) {
    Write& write = writes_.at(number);
    timeline_.expect(write.applied_at == Zxid{} || write.applied_at == stat.mzxid,
                     "set {} was applied at zxid {:#x} and at {:#x}", number, raw(write.applied_at),
                     raw(stat.mzxid));
    timeline_.expect(write.expected == protocol::kAnyVersion || stat.version == write.expected + 1,
                     "set {} expected version {}, and made {}", number, write.expected,
                     stat.version);
    write.applied_at = stat.mzxid;
    newest_seen_ = std::max(newest_seen_, stat.mzxid);

    auto& history = histories_.at(write.key);
    const State state{.version = stat.version, .write = number};
    const auto at = history.try_emplace(stat.mzxid, state).first;
    const bool fits =
        at->second == state &&
        (at == history.begin() || std::prev(at)->second.version < state.version) &&
        (std::next(at) == history.end() || std::next(at)->second.version > state.version);
    timeline_.expect(fits, "set {}, version {} at zxid {:#x}, contradicts an earlier answer",
                     number, stat.version, raw(stat.mzxid));
  }

  void check_count(std::size_t key, std::int32_t last_version) const {
    std::int32_t possible = -1;  // Creation is version 0.
    for (std::size_t number = 0; number < writes_.size(); ++number) {
      const Write& write = writes_[number];
      if (write.key != key) {
        continue;
      }
      const bool refused = write.status != Status::ok && write.status != Status::outcome_unknown;
      timeline_.expect(!refused || write.applied_at == Zxid{}, "set {} ended with {}, but was read",
                       number, name_of(write.status));
      timeline_.expect(write.status != Status::bad_version || write.expected < last_version,
                       "set {} lost a compare-and-set to nobody", number);
      possible += refused ? 0 : 1;
    }
    timeline_.expect(last_version <= possible, "{} changed {} times, for at most {} sets",
                     kPaths.at(key), last_version, possible);
  }

  WorkloadContext& context_;
  Timeline& timeline_;
  std::vector<ClientView> client_views_;  // By actor.
  std::vector<Write> writes_;
  std::vector<Read> reads_;
  std::array<std::map<Zxid, State>, kPaths.size()> histories_;
  Zxid newest_seen_{};
};

}  // namespace

std::unique_ptr<Workload> make_registers(WorkloadContext& context) {
  return std::make_unique<Registers>(context);
}

}  // namespace covey::sim
