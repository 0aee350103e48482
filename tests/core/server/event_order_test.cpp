// Events are delivered late and in small steps. Each client must still get exactly what a server
// would send that wrote each event to every watcher while it applied the change.

#include <gtest/gtest.h>

#include <array>
#include <map>
#include <memory>
#include <random>
#include <vector>

#include "core/protocol/path.hpp"
#include "core/server/clients/outbox.hpp"
#include "tests/core/server/fixture.hpp"

namespace covey::server {
namespace {

using protocol::EventType;

constexpr std::array<BytesView, 5> kWatchedPaths{"/", "/a", "/a/b", "/a/b/c", "/d"};
constexpr std::array kEventTypes{EventType::created, EventType::deleted, EventType::data_changed,
                                 EventType::children_changed};

struct ModelledClient {
  ModelledClient(Context& context, Watches& watches, Sockets& sockets)
      : socket(sockets.open(/*is_peer=*/false)),
        credentials(context.options, Origin{"127.0.0.1"}),
        outbox(context, watches, sockets, socket, credentials) {}

  // Returns whether the model's watches see the change, and removes the one-shot ones that do.
  bool sees(EventType type, BytesView path) {
    const bool is_of_children = type == EventType::children_changed;
    WatchKinds kinds = watch::kPersistent | (is_of_children ? 0 : watch::kData | watch::kRecursive);
    kinds |= is_of_children || type == EventType::deleted ? watch::kChildren : 0;
    bool is_seen = (watched[path] & kinds) != 0;
    watched[path] &= ~(kinds & watch::kOneShot);
    while (!is_of_children && path != "/") {
      path = protocol::parent_of(path);
      is_seen = is_seen || (watched[path] & watch::kRecursive) != 0;
    }
    return is_seen;
  }

  Socket& socket;
  Credentials credentials;
  Outbox outbox;
  std::map<BytesView, WatchKinds> watched;
  bool is_finished = false;
  Bytes expected;
  Bytes received;
};

class EventOrderRun {
 public:
  explicit EventOrderRun(std::uint64_t seed) : random_(seed) {
    Credentials owner(context_.options, Origin{"127.0.0.1"});
    log_in(owner);
    private_acl_ =
        tree::resolve_acl({{protocol::permission::kRead, "auth", ""}}, owner.identities(), {})
            .value();
    for (auto& client : clients_) {
      client = std::make_unique<ModelledClient>(context_, watches_, sockets_);
    }
    for (std::size_t& weight : weights_) {
      weight = 1 + below(10);
    }
  }

  void step() {
    std::unique_ptr<ModelledClient>& client = clients_.at(below(clients_.size()));
    switch (std::discrete_distribution<int>(weights_.begin(), weights_.end())(random_)) {
      case 0: change(); break;
      case 1: add_watch(*client); break;
      case 2: request(*client); break;
      case 3: deliver(*client, 1 + below(200), Work{1 + below(300)}); break;
      case 4: fan_out(); break;
      default: end_now_and_then(client);
    }
  }

  void finish() {
    while (watches_.needs_fan_out() || watches_.needs_clean_up()) {
      fan_out();
    }
    for (const auto& client : clients_) {
      deliver(*client, kMiB, Milliseconds{1000});
      EXPECT_EQ(client->received, client->expected);
      EXPECT_EQ(client->outbox.is_drained(), client->is_finished);
      if (client->is_finished) {
        client->outbox.discard();
      }
    }
    while (watches_.needs_clean_up()) {
      watches_.clean_up();
    }
    EXPECT_EQ(watches_.event_bytes(), 0);
  }

 private:
  static void log_in(Credentials& credentials) {
    EXPECT_TRUE(credentials.authenticate({.scheme = "digest", .credentials = "user:secret"}));
  }
  std::size_t below(std::size_t bound) { return random_() % bound; }
  BytesView any_path() { return kWatchedPaths.at(below(kWatchedPaths.size())); }

  void change() {
    const EventType type = kEventTypes.at(below(kEventTypes.size()));
    const BytesView path = any_path();
    const tree::Acl acl{below(4) == 0 ? BytesView{private_acl_} : BytesView{}};
    watches_.trigger(type, path, tree::SharedAcl(acl));
    for (const auto& client : clients_) {
      if (client->sees(type, path) && !client->is_finished &&
          acl.permits(protocol::permission::kRead, client->credentials.identities())) {
        Writer out(client->expected);
        write_event(out, Zxid{}, type, path);
      }
    }
  }

  void add_watch(ModelledClient& client) {
    const BytesView path = any_path();
    const WatchKinds kind = 1U << below(watch::kKinds);
    EXPECT_TRUE(watches_.add(client.socket.id, path, kind));
    client.watched[path] |= kind;
  }

  void request(ModelledClient& client) {
    if (client.is_finished) {
      return;
    }
    const Bytes reply = text("<reply {}>", ++replies_);
    client.outbox.replies() += reply;
    client.expected += reply;
    const BytesView path = any_path();
    const auto kinds = static_cast<WatchKinds>(below(watch::kAny + 1));
    EXPECT_EQ(watches_.has(client.socket.id, path, kinds), (client.watched[path] & kinds) != 0);
    if (below(2) == 0) {
      watches_.remove(client.socket.id, path, kinds);
      client.watched[path] &= ~kinds;
    } else if (below(10) == 0) {
      Bytes former{client.credentials.identities().encoded};
      log_in(client.credentials);
      client.outbox.identities_changed(std::move(former));
    }
  }

  void deliver(ModelledClient& client, std::size_t window, Work allowance) {
    client.outbox.deliver(window, allowance);
    const BytesView output = client.socket.output.unread();
    client.received += output;
    sockets_.sent(client.socket.id, output.size());
    EXPECT_TRUE(client.expected.starts_with(client.received));
    if (client.outbox.is_caught_up() || client.outbox.is_drained()) {
      EXPECT_EQ(client.received.size(), client.expected.size());
    }
  }

  void fan_out() {
    if (watches_.needs_clean_up() && below(3) == 0) {
      watches_.clean_up();
    } else if (watches_.needs_fan_out()) {
      watches_.fan_out();
    }
  }

  void end_now_and_then(std::unique_ptr<ModelledClient>& client) {
    if (below(30) == 0) {
      client = std::make_unique<ModelledClient>(context_, watches_, sockets_);
    } else if (below(60) == 0) {
      client->outbox.finish();
      client->is_finished = true;
    }
  }

  std::mt19937_64 random_;
  std::array<std::size_t, 6> weights_{};  // Each run has its own mix of steps.
  sim::FakeDisk disk_;
  Context context_{.environment = {disk_, disk_}, .state = tree::State::initial()};
  Sockets sockets_{context_};
  Watches watches_{context_};
  std::array<std::unique_ptr<ModelledClient>, 5> clients_;
  Bytes private_acl_;
  int replies_ = 0;
};

TEST(EventOrder, IsThatOfAServerThatWritesEachEventAtOnce) {
  for (std::uint64_t seed = 1; seed <= 150 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    EventOrderRun run(seed);
    for (int step = 0; step < 600 && !HasFailure(); ++step) {
      run.step();
    }
    run.finish();
  }
}

}  // namespace
}  // namespace covey::server
