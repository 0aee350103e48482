// Compares the state with a model that does everything in the plainest way.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "core/base/parse.hpp"
#include "core/base/text.hpp"
#include "core/tree/snapshot.hpp"
#include "tests/core/tree/machine.hpp"
#include "tests/sim/random.hpp"

namespace covey::tree {
namespace {

struct ModelOperation {
  protocol::Opcode opcode;
  Bytes path;
  Bytes data;
  bool is_ephemeral = false;

  [[nodiscard]] Step step() const {
    using protocol::CreateMode;
    if (opcode != protocol::Opcode::create) {
      return opcode == protocol::Opcode::remove ? remove(path) : set(path, data);
    }
    const CreateMode mode = is_ephemeral ? CreateMode::ephemeral : CreateMode::persistent;
    return {opcode, encode(protocol::CreateRequest{path, data, open_acl(), mode})};
  }
};

struct TreeModel {
  struct Entry {
    Bytes data;
    SessionId owner;
  };

  void apply(const ModelOperation& operation, SessionId session) {
    const Bytes& path = operation.path;
    if (operation.opcode == protocol::Opcode::remove) {
      erase(path);
    } else if (operation.opcode == protocol::Opcode::set_data) {
      charge(path, usage_of(operation.data.size()) + -usage_of(nodes.at(path).data.size()));
      nodes.at(path).data = operation.data;
    } else {
      nodes[path] = {operation.data, operation.is_ephemeral ? session : SessionId{}};
      if (path.ends_with("/zookeeper_stats")) {
        const BytesView root = protocol::parent_of(path).substr(kTop.size());
        write_stats(root, root.empty() ? Usage{} : usage_below(root));
      }
      charge(path, usage_of(operation.data.size()));
    }
  }

  void end(SessionId session) {
    for (const auto& [path, entry] : std::map(nodes)) {
      if (entry.owner == session) {
        erase(path);
      }
    }
  }

  void erase(const Bytes& path) {
    charge(path, -usage_of(nodes.at(path).data.size()));
    nodes.erase(path);
    deleted.push_back(path);
  }

  [[nodiscard]] Usage usage_below(BytesView root) const {
    Usage sum;
    for (const auto& [path, entry] : nodes) {
      if (path.starts_with(root) && (path.size() == root.size() || path[root.size()] == '/')) {
        sum = sum + usage_of(entry.data.size());
      }
    }
    return sum;
  }

  void charge(BytesView path, Usage change) {
    for (BytesView root = path; change != Usage{} && root != "/" && !path.starts_with(kTop);
         root = protocol::parent_of(root)) {
      const auto stats = nodes.find(text("{}{}/zookeeper_stats", kTop, root));
      if (stats != nodes.end() && nodes.contains(text("{}{}/zookeeper_limits", kTop, root))) {
        const Bytes& old = stats->second.data;
        write_stats(root, Usage{number(old, "count"), number(old, "bytes")} + change);
        ++charges;
        return;
      }
    }
  }

  void write_stats(BytesView root, Usage usage) {
    nodes.at(text("{}{}/zookeeper_stats", kTop, root)).data =
        text("count={},bytes={}", usage.count, usage.bytes);
  }

  static std::int64_t number(BytesView settings, BytesView key) {
    constexpr std::int64_t kLargest = 1'000'000'000'000'000'000;
    for (const BytesView group : split(settings, ';')) {
      for (const BytesView setting : split(group, ',')) {
        if (const auto sides = split(setting, '='); sides.size() > 1 && sides.front() == key) {
          return std::clamp(parse_number<std::int64_t>(sides[1]).value_or(0), -kLargest, kLargest);
        }
      }
    }
    return 0;
  }

  static constexpr BytesView kTop = "/zookeeper/quota";
  std::map<Bytes, Entry> nodes{
      {"/zookeeper", {}}, {"/zookeeper/config", {}}, {"/zookeeper/quota", {}}};
  std::vector<Bytes> deleted;
  std::size_t charges = 0;
};

// "/a-b" sorts between "/a" and "/a/a", so the order of paths is not the order of a walk.
ModelOperation random_operation(sim::Random& random) {
  using protocol::Opcode;
  Bytes path;
  for (auto depth = random.between(1, 3); depth > 0; --depth) {
    path += random.pick({"/a", "/a", "/a-b", "/a-much-longer-name"});
  }
  path = random.one_in(20) ? "/zookeeper" : path;
  Bytes data(random.below(12), 'v');
  bool is_ephemeral = random.one_in(3) && std::ranges::count(path, '/') > 1;
  if (random.one_in(2)) {
    const BytesView name = random.pick({"", "/zookeeper_limits", "/zookeeper_stats"});
    path = text("{}{}{}", TreeModel::kTop, path, name);
    data = random.pick({"", "count=5,bytes=9=;byteHardLimit=60", " bytes = 3 ;count=x,count=7",
                        "count,=1;;count=2000000000000000000", "bytes=-4"});
    is_ephemeral = !name.empty() && random.one_in(4);
  }
  return {random.pick({Opcode::create, Opcode::create, Opcode::set_data, Opcode::remove}), path,
          data, is_ephemeral};
}

struct DeletionRecorder : Listener {
  void node_changed(protocol::EventType type, BytesView path, const SharedAcl& /*acl*/) override {
    if (type == protocol::EventType::deleted) {
      deleted.emplace_back(path);
    }
  }
  std::vector<Bytes> deleted;
};

std::unique_ptr<State> copy_by_snapshot(State& state) {
  SnapshotDecoder decoder(state.applied());
  for (SnapshotEncoder encoder(state, 4096); const auto part = encoder.next_part();) {
    decoder.add(*part);
  }
  return std::move(decoder).finish();
}

void run_random_multi(Machine& machine, TreeModel& model, sim::Random& random) {
  std::vector<ModelOperation> operations;
  std::vector<Step> steps;
  for (auto count = random.between(1, 3); count > 0; --count) {
    // Most random operations fail, and would fail their whole multi.
    ModelOperation operation = random_operation(random);
    while (!model.nodes.contains(Bytes{protocol::parent_of(operation.path)}) && !random.one_in(4)) {
      operation = random_operation(random);
    }
    if (!model.nodes.contains(operation.path)) {
      operation.opcode = protocol::Opcode::create;
    }
    steps.push_back(operations.emplace_back(operation).step());
  }
  machine.run(multi(steps));
  if (decode<protocol::MultiHeader>(machine.results.back().body)->opcode !=
      protocol::Opcode::error) {
    for (const ModelOperation& operation : operations) {
      model.apply(operation, machine.session);
    }
  }
}

TEST(Model, QuotasCountsAndTheOrderOfDeletionsMatch) {
  std::size_t charges = 0;
  for (std::uint64_t seed = 0; seed < 64; ++seed) {
    SCOPED_TRACE(seed);
    sim::Random random(seed);
    TreeModel model;
    DeletionRecorder recorder;
    auto machine = std::make_unique<Machine>();
    for (std::uint64_t session = 1; session <= 8; ++session) {
      machine->listener = &recorder;
      machine->connect(session);
      for (int step = 0; step < 100; ++step) {
        run_random_multi(*machine, model, random);
      }
      machine->run(close());
      model.end(SessionId{session});

      ASSERT_EQ(recorder.deleted, model.deleted);
      ASSERT_EQ(machine->state->tree().size(), model.nodes.size() + 1);
      for (const auto& [path, entry] : model.nodes) {
        ASSERT_EQ(machine->find(path)->data(), entry.data) << path;
        ASSERT_EQ(machine->find(path)->subtree_usage(), model.usage_below(path)) << path;
      }
      std::unique_ptr<State> copy = copy_by_snapshot(*machine->state);
      ASSERT_EQ(copy->tree().digest(), machine->state->tree().digest());
      if (random.one_in(3)) {
        machine = std::make_unique<Machine>(std::move(copy));
      }
    }
    charges += model.charges;
  }
  EXPECT_GT(charges, 100);
}

TEST(Model, TheDigestHoldsWhenAQuotaWritesToANodeThatIsBeingRemoved) {
  constexpr BytesView kStats = "/zookeeper/quota/a/zookeeper_stats";
  constexpr auto kEphemeral = protocol::CreateMode::ephemeral;
  for (const Step& removal : {multi({remove("/a/x"), remove(kStats)}), close()}) {
    Machine machine;
    machine.connect(1);
    machine.run(multi({create("/a"), create("/zookeeper/quota/a"),
                       create("/zookeeper/quota/a/zookeeper_limits"), create(kStats, kEphemeral),
                       create("/a/x", kEphemeral)}));
    ASSERT_NE(machine.find(kStats), nullptr);
    machine.run(removal);
    ASSERT_EQ(machine.find(kStats), nullptr);
    EXPECT_EQ(copy_by_snapshot(*machine.state)->tree().digest(), machine.state->tree().digest());
  }
}

}  // namespace
}  // namespace covey::tree
