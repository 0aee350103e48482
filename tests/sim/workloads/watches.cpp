// Clients watch nodes that other workloads change, and read them too. An event comes before any
// answer that shows its change, so a read that finds an unannounced change proves one was lost.

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "tests/sim/workloads/workload.hpp"

namespace covey::sim {
namespace {

constexpr std::string_view kTransientParent = "/blinking";
constexpr std::string_view kTransientNode = "/blinking/node";  // It exists only inside one multi.

class Watches final : public Workload {
 public:
  explicit Watches(WorkloadContext& context)
      : context_(context), timeline_(context.world.timeline()), watchers_(context.actors.size()) {
    context.call(op::Create{kTransientParent});
    for (const Actor& actor : context.actors) {
      actor.process.in_turn([&] { add_watchers(actor); });
    }
  }

  void act(const Actor& actor) override {
    Watcher& watcher = watchers_[actor.index];
    switch (context_.random.below(5)) {
      case 0: read(actor, watcher.data); break;
      case 1: read(actor, watcher.children); break;
      case 2: read(actor, watcher.absence); break;
      case 3: create_and_remove(actor); break;
      default: read(actor, watcher.persistent);
    }
  }

  void verify() override {
    for (const Actor& actor : context_.actors) {
      if (!actor.process.running()) {
        continue;
      }
      Watcher& watcher = watchers_[actor.index];
      actor.process.submit(op::Sync{});
      actor.process.in_turn([&] {
        read(actor, watcher.data);
        read(actor, watcher.children);
        read(actor, watcher.persistent);
        read(actor, watcher.absence);
      });
      context_.world.call(actor.process, op::Sync{});
    }
  }

 private:
  struct OneShot {
    client::Operation request;
    Zxid protocol::Stat::* last_change;
    client::WatcherId id{};
    std::optional<Zxid> set_at;  // The node's last change, while the watch is set.
  };
  struct Persistent {
    client::WatcherId id{};
    bool set = false;
    std::optional<std::int32_t> version;  // The last version read, plus the events since.
  };
  struct Absence {
    client::WatcherId id{};
    bool set = false;
    std::optional<Zxid> last_change;  // The parent's pzxid, as read since the watch was set.
  };
  struct Watcher {
    OneShot data{op::GetData{kFirstRegister}, &protocol::Stat::mzxid};
    OneShot children{op::GetChildren{kFirstPrivateDirectory}, &protocol::Stat::pzxid};
    Persistent persistent;
    Absence absence;
  };

  void add_watchers(const Actor& actor) {
    client::Client& client = actor.process.client();
    Watcher& watcher = watchers_[actor.index];
    for (OneShot* watch : {&watcher.data, &watcher.children}) {
      watch->id = client.add_watcher([this, &actor, watch](const client::WatchEvent& event) {
        timeline_.note(actor.process.name(), "event {} on {}", raw(event.type), event.path);
        ++context_.counters["work: watch events"];
        watch->set_at.reset();
      });
    }
    watcher.absence.id = client.add_watcher([&watch = watcher.absence](const client::WatchEvent&) {
      watch.set = false;
      watch.last_change.reset();
    });
    watcher.persistent.id = client.add_watcher(
        [&version = watcher.persistent.version](const client::WatchEvent& event) {
          if (event.type == client::EventType::read_again) {
            version.reset();
          } else if (version) {
            ++*version;
          }
        });
  }

  void read(const Actor& actor, OneShot& watch) {
    const bool sets = !watch.set_at;
    context_.submit(actor, watch.request, {.watcher = sets ? watch.id : client::WatcherId{}},
                    [this, &actor, &watch, sets](const Reply& reply) {
                      if (!reply.ok()) {
                        return;
                      }
                      const Zxid changed = reply.stat.*watch.last_change;
                      timeline_.expect(watch.set_at.value_or(changed) == changed,
                                       "{} read the change at zxid {:#x} before its watch fired",
                                       actor.process.name(), raw(changed));
                      if (sets) {
                        watch.set_at = changed;
                      }
                    });
  }

  void read(const Actor& actor, Persistent& watch) {
    if (!watch.set) {
      context_.submit(actor, op::AddWatch{kFirstRegister}, {.watcher = watch.id},
                      [&watch](const Reply& reply) { watch.set = watch.set || reply.ok(); });
      return;
    }
    context_.submit(
        actor, op::Exists{kFirstRegister}, {}, [this, &actor, &watch](const Reply& reply) {
          if (reply.ok()) {
            const std::int32_t version = reply.stat.version;
            timeline_.expect(watch.version.value_or(version) == version,
                             "{} read version {}, but its persistent watch's events add up to {}",
                             actor.process.name(), version, watch.version.value_or(0));
            watch.version = version;
          }
        });
  }

  void create_and_remove(const Actor& actor) {
    if (!actor.only_reads) {
      const std::array<op::Write, 2> writes{op::Create{kTransientNode}, op::Remove{kTransientNode}};
      context_.submit(actor, op::Multi{writes}, {}, [](const Reply&) {});
    }
  }

  // Only Covey's extensions promise an event for a node that came and went.
  void read(const Actor& actor, Absence& watch) {
    if (!watch.set) {
      context_.submit(actor, op::Exists{kTransientNode}, {.watcher = watch.id},
                      [&watch](const Reply& reply) {
                        watch.set = watch.set || reply.status == Status::no_node;
                      });
    }
    context_.submit(actor, op::Exists{kTransientParent}, {},
                    [this, &actor, &watch](const Reply& reply) {
                      if (reply.ok() && watch.set && actor.knows_its_deadline()) {
                        const Zxid changed = reply.stat.pzxid;
                        timeline_.expect(watch.last_change.value_or(changed) == changed,
                                         "{} missed the node that came and went at zxid {:#x}",
                                         actor.process.name(), raw(changed));
                        watch.last_change = changed;
                      }
                    });
  }

  WorkloadContext& context_;
  Timeline& timeline_;
  std::vector<Watcher> watchers_;  // By actor.
};

}  // namespace

std::unique_ptr<Workload> make_watches(WorkloadContext& context) {
  return std::make_unique<Watches>(context);
}

}  // namespace covey::sim
