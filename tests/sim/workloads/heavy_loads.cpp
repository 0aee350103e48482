// Loads that bring far more work at one moment than fits in a turn. They are those of `make
// stalls`, at a size that suits the simulator.

#include "tests/sim/workloads/heavy_loads.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <deque>
#include <string>
#include <utility>
#include <vector>

namespace covey::sim {
namespace {

using namespace std::chrono_literals;
using protocol::CreateMode;
using Paths = std::vector<std::string>;

constexpr Milliseconds kHeavyLoadTimeout = 120s;

// The clients of one heavy load. They outlast any fault, so each of their calls must succeed.
class Crowd {
 public:
  Crowd(World& world, Random& random, const std::function<void()>& disturb)
      : world_(world),
        random_(random),
        disturb_(disturb),
        root_(text("/heavy{}", world.clients().size())),
        owner_(*join(1).front()) {
    call(op::Create{root_});
  }

  // Each of these is one kind of load.
  void send_multis();
  void die_with_ephemerals();
  void empty_containers();
  void watch_deletions();
  void move_with_watches();
  void page_through_children();
  void set_quotas();
  void fill_thin_link();

  void leave();

 private:
  std::vector<ClientProcess*> join(std::size_t count, Milliseconds session_timeout = 40s,
                                   const std::vector<ServerProcess*>& servers = {});
  [[nodiscard]] Paths children(std::size_t count) const;
  [[nodiscard]] static std::vector<op::Write> creates(std::span<const std::string> paths,
                                                      CreateMode mode = CreateMode::persistent);
  [[nodiscard]] static std::vector<op::Write> removes(std::span<const std::string> paths);

  // These two submit calls that must succeed. The second splits the writes into multis.
  void submit(ClientProcess& client, const client::Operation& request,
              const client::CallOptions& options = {}, client::Completion done = {});
  void submit_all(ClientProcess& client, std::span<const op::Write> writes,
                  std::size_t per_multi = kMaxOperations);
  void await_calls();
  Reply call(const client::Operation& request);
  void write(std::span<const op::Write> writes);
  void sync(const std::vector<ClientProcess*>& clients);
  void await_no_children(std::string_view what);

  World& world_;
  Random& random_;
  const std::function<void()>& disturb_;
  std::string root_;
  std::vector<ClientProcess*> clients_;
  std::size_t open_calls_ = 0;
  ClientProcess& owner_;  // It prepares the nodes, and reads the results.
};

std::vector<ClientProcess*> Crowd::join(std::size_t count, Milliseconds session_timeout,
                                        const std::vector<ServerProcess*>& servers) {
  std::vector<ClientProcess*> joined;
  while (joined.size() < count) {
    joined.push_back(&world_.add_client(
        servers, {.session_timeout = session_timeout, .call_timeout = kHeavyLoadTimeout}));
    clients_.push_back(joined.back());
  }
  world_.await("a crowd's sessions",
               [&] { return std::ranges::all_of(joined, &ClientProcess::connected); });
  return joined;
}

Paths Crowd::children(std::size_t count) const {
  Paths paths;
  while (paths.size() < count) {
    paths.push_back(text("{}/{:04}", root_, paths.size()));
  }
  return paths;
}

std::vector<op::Write> Crowd::creates(std::span<const std::string> paths, CreateMode mode) {
  std::vector<op::Write> writes;
  for (const std::string& path : paths) {
    writes.emplace_back(op::Create{path, "", mode});
  }
  return writes;
}

std::vector<op::Write> Crowd::removes(std::span<const std::string> paths) {
  std::vector<op::Write> writes;
  for (const std::string& path : paths) {
    writes.emplace_back(op::Remove{path});
  }
  return writes;
}

// The call is sent in the client's next turn, together with any others.
void Crowd::submit(ClientProcess& client, const client::Operation& request,
                   const client::CallOptions& options, client::Completion done) {
  ++open_calls_;
  client.client().submit(request, options, [this, &client, done = std::move(done)](Reply&& reply) {
    --open_calls_;
    world_.timeline().expect(reply.ok(), "under a heavy load, a call by {} failed: {}",
                             client.name(), reply.detail);
    if (done) {
      done(std::move(reply));
    }
  });
}

void Crowd::submit_all(ClientProcess& client, std::span<const op::Write> writes,
                       std::size_t per_multi) {
  client.in_turn([&] {
    for (std::size_t at = 0; at < writes.size(); at += per_multi) {
      submit(client, op::Multi{writes.subspan(at, std::min(per_multi, writes.size() - at))});
    }
  });
}

void Crowd::await_calls() {
  world_.await("a heavy load's calls", [this] { return open_calls_ == 0; }, kHeavyLoadTimeout);
}

Reply Crowd::call(const client::Operation& request) {
  Reply result;
  owner_.in_turn([&] {
    submit(owner_, op::Sync{});
    submit(owner_, request, {}, [&result](Reply&& reply) { result = std::move(reply); });
  });
  await_calls();
  return result;
}

void Crowd::write(std::span<const op::Write> writes) {
  submit_all(owner_, writes);
  await_calls();
}

void Crowd::sync(const std::vector<ClientProcess*>& clients) {
  for (ClientProcess* client : clients) {
    client->in_turn([&] { submit(*client, op::Sync{}); });
  }
  await_calls();
}

void Crowd::await_no_children(std::string_view what) {
  const Duration end = world_.now() + kHeavyLoadTimeout;
  while (call(op::Exists{root_}).stat.num_children > 0) {
    world_.timeline().expect(world_.now() < end, "{} are never removed", what);
    world_.run_for(200ms);
  }
}

// Each multi creates nodes and removes them again, which keeps the tree small.
void Crowd::send_multis() {
  constexpr std::size_t kMultisEach = 5;
  const Paths paths = children(kMaxOperations / 2);
  std::vector<op::Write> writes = creates(paths);
  std::ranges::copy(removes(paths), std::back_inserter(writes));
  const auto writers = join(10);
  for (ClientProcess* writer : writers) {
    for (std::size_t left = kMultisEach; left > 0; --left) {
      submit_all(*writer, writes);
    }
  }
  disturb_();
  await_calls();
  const std::int32_t changes = call(op::Exists{root_}).stat.cversion;
  world_.timeline().expect(std::cmp_equal(changes, writers.size() * kMultisEach * writes.size()),
                           "a burst of multis made {} changes", changes);
}

void Crowd::die_with_ephemerals() {
  const auto owners = join(20, /*session_timeout=*/4s);
  const Paths paths = children(owners.size() * kMaxOperations);
  const std::vector<op::Write> writes = creates(paths, CreateMode::ephemeral);
  for (std::size_t index = 0; index < owners.size(); ++index) {
    submit_all(*owners[index], std::span(writes).subspan(index * kMaxOperations, kMaxOperations));
  }
  await_calls();
  sync(owners);  // Now their sessions expire at about the same moment.
  std::ranges::for_each(owners, &ClientProcess::kill);
  world_.run_for(random_.pick({0ms, 3900ms, 4000ms}));
  disturb_();
  await_no_children("the ephemeral nodes of dead clients");
}

void Crowd::empty_containers() {
  const Paths containers = children(600);
  Paths contents;
  for (const std::string& container : containers) {
    contents.push_back(container + "/x");
  }
  write(creates(containers, CreateMode::container));
  write(creates(contents));
  write(removes(contents));
  disturb_();
  await_no_children("empty containers");
}

void Crowd::watch_deletions() {
  struct Seen {
    std::size_t deletions = 0;
    bool may_have_missed = false;
  };
  const Paths paths = children(4 * kMaxOperations);
  write(creates(paths));
  const auto watchers = join(30);
  sync(watchers);
  std::deque<Seen> seen;
  std::vector<client::WatcherId> ids;
  for (ClientProcess* watcher : watchers) {
    watcher->in_turn([&] {
      ids.push_back(watcher->client().add_watcher(
          [&, &own = seen.emplace_back()](const client::WatchEvent& event) {
            if (event.type == client::EventType::read_again) {
              own.may_have_missed = true;
            } else if (!own.may_have_missed) {
              world_.timeline().expect(event.path == paths.at(own.deletions++),
                                       "the event on {} came out of order", event.path);
            }
          }));
      submit(*watcher, op::AddWatch{root_, /*recursive=*/true}, {.watcher = ids.back()});
    });
  }
  await_calls();
  submit_all(owner_, removes(paths));
  disturb_();
  await_calls();
  sync(watchers);
  for (std::size_t index = 0; index < watchers.size(); ++index) {
    ClientProcess& watcher = *watchers[index];
    world_.timeline().expect(seen[index].may_have_missed || seen[index].deletions == paths.size(),
                             "{} saw only {} deletions", watcher.name(), seen[index].deletions);
    watcher.in_turn([&] { watcher.client().remove_watcher(ids[index]); });
  }
}

// Half of the nodes go while the clients move, and the rest go afterwards.
void Crowd::move_with_watches() {
  const Paths paths = children(4 * kMaxOperations);
  write(creates(paths));
  const auto watchers = join(10);
  sync(watchers);
  const auto events = std::make_shared<std::size_t>();
  for (ClientProcess* watcher : watchers) {
    watcher->in_turn([&] {
      const client::WatcherId id =
          watcher->client().add_watcher([events](const client::WatchEvent&) { ++*events; });
      for (const std::string& path : paths) {
        submit(*watcher, op::GetData{path}, {.watcher = id});
      }
    });
  }
  await_calls();
  for (const ClientProcess* watcher : watchers) {
    if (watcher->socket() != nullptr) {
      watcher->socket()->reset();
    }
  }
  submit_all(owner_, removes(std::span(paths).first(paths.size() / 2)));
  disturb_();
  sync(watchers);
  write(removes(std::span(paths).subspan(paths.size() / 2)));
  sync(watchers);
  world_.timeline().expect(*events == watchers.size() * paths.size(),
                           "{} watches that had moved gave {} events",
                           watchers.size() * paths.size(), *events);
}

// Other children come and go meanwhile. Each lasting child must be listed once, and in order.
void Crowd::page_through_children() {
  const Paths lasting = children(600);
  Paths passing;
  while (passing.size() < 2 * kMaxOperations) {
    passing.push_back(text("{}-{}", random_.pick(lasting), passing.size()));
  }
  write(creates(lasting));
  const auto readers = join(8);
  sync(readers);
  std::vector<Paths> listings(readers.size());
  const std::function<void(std::size_t, std::string_view)> list_after =
      [&](std::size_t index, std::string_view after) {
        submit(*readers[index], op::GetChildrenPage{root_, after, kMaxOperations}, {},
               [&, index](const Reply& page) {
                 for (const std::string& name : page.names) {
                   if (name.find('-') == std::string::npos) {
                     listings[index].push_back(text("{}/{}", root_, name));
                   }
                 }
                 if (!page.names.empty()) {
                   list_after(index, page.names.back());
                 }
               });
      };
  for (std::size_t index = 0; index < readers.size(); ++index) {
    readers[index]->in_turn([&] { list_after(index, ""); });
  }
  submit_all(owner_, creates(passing), /*per_multi=*/4);
  submit_all(owner_, removes(passing), /*per_multi=*/4);
  disturb_();
  await_calls();
  world_.timeline().expect(std::ranges::count(listings, lasting) == std::ssize(listings),
                           "a listing in pages lost, repeated or misplaced a name");
  write(removes(lasting));
}

void Crowd::set_quotas() {
  const Paths paths = children(600);
  write(creates(paths));
  const std::string quota = "/zookeeper/quota" + root_;
  const std::string limits = quota + "/zookeeper_limits";
  const std::string stats = quota + "/zookeeper_stats";
  write({{op::Create{quota}, op::Create{limits, "count=100000,bytes=-1"}, op::Create{stats}}});
  std::vector<op::Write> writes;
  while (writes.size() < 4 * kMaxOperations) {
    writes.insert(writes.end(), {op::Remove{stats}, op::Create{stats}});
  }
  submit_all(owner_, writes);
  disturb_();
  await_calls();
  const std::string usage = call(op::GetData{stats}).data.value_or("");
  world_.timeline().expect(usage == text("count={},bytes=0", paths.size() + 1),
                           "a new quota records {}", usage);
  write(removes(paths));
  write(removes({{stats, limits, quota}}));
}

void Crowd::fill_thin_link() {
  ServerProcess& server = random_.pick(world_.servers());
  const Bytes value(64 * kKiB, 'x');
  const auto writers = join(8, /*session_timeout=*/40s, {&server});
  world_.network().throttle(server, 200 * kKiB);
  for (ClientProcess* writer : writers) {
    writer->in_turn([&] { submit(*writer, op::SetData{root_, value}); });
  }
  disturb_();
  await_calls();
  world_.heal();
}

void Crowd::leave() {
  call(op::Remove{root_});
  std::erase_if(clients_, std::not_fn(&ClientProcess::running));
  std::ranges::for_each(clients_, &ClientProcess::close);
  for (ClientProcess* client : clients_) {
    world_.await(
        "a crowd to leave", [&] { return client->session().state == client::State::closed; },
        kHeavyLoadTimeout);
    client->kill();
  }
}

}  // namespace

void run_heavy_load(World& world, Counters& counters, Random& random,
                    const std::function<void()>& disturb) {
  std::vector<std::pair<std::string_view, void (Crowd::*)()>> loads{
      {"a burst of multis", &Crowd::send_multis},
      {"sessions that die together", &Crowd::die_with_ephemerals},
      {"deletions under recursive watches", &Crowd::watch_deletions},
      {"clients that move with their watches", &Crowd::move_with_watches},
      {"listings in pages", &Crowd::page_through_children},
      {"quotas on a large branch", &Crowd::set_quotas},
      {"large writes on a thin link", &Crowd::fill_thin_link},
  };
  if (world.servers().front().options().reap_interval < 1s) {
    loads.insert(loads.end(), 2, {"empty containers", &Crowd::empty_containers});
  }
  const auto [name, load] = random.pick(loads);
  ++counters[text("work: heavy loads of {}", name)];
  world.timeline().note("world", "! a heavy load of {} begins", name);
  Crowd crowd(world, random, disturb);
  (crowd.*load)();
  crowd.leave();
}

}  // namespace covey::sim
