#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "tests/sim/world/admin_client.hpp"
#include "tests/sim/world/client_process.hpp"
#include "tests/sim/world/invariant_checker.hpp"
#include "tests/sim/world/network.hpp"
#include "tests/sim/world/raw_client.hpp"
#include "tests/sim/world/server_process.hpp"
#include "tests/sim/world/timeline.hpp"

namespace covey::sim {

struct WorldOptions {
  std::uint64_t seed = 1;
  std::uint32_t voters = 3;
  std::uint32_t observers = 0;
  std::uint32_t first_id = 1;  // The voters have the first ids, and the observers the next.
  bool start = true;           // If not, the servers' disks are untouched.
  server::Options server;      // For all of them; the ids are filled in.
  NetworkOptions network;
  DiskOptions disk;
  std::int64_t max_drift_ppm = 0;
  Tracing tracing = Tracing::off;
};

// How an ACL names the client that authenticates with "user:password".
std::string digest_id(std::string_view credentials);

// Its line in its own zoo.cfg, with this role.
protocol::Member member_entry_of(ServerProcess& server, bool observer);

// Real servers and clients on a fake network, clock and disk. A scenario reads from top to bottom,
// and time passes only inside the calls that run or await:
//
//   World world({.voters = 3});
//   ClientProcess& client = world.connect({&world.await_follower()});
//   Pending created = client.submit(op::Create{"/a"});
//   world.await_leader().cut_power();
//   EXPECT_TRUE(world.await(created).ok());
//
// Those calls throw Violation if the Referee objects, a server crashes or a wait is in vain.
class World final : private ServerHooks {
 public:
  using Condition = std::function<bool()>;
  static constexpr Duration kDefaultTimeout = std::chrono::seconds{60};

  explicit World(const WorldOptions& options = {});

  Timeline& timeline() { return timeline_; }
  Network& network() { return network_; }
  Random& random() { return random_; }
  InvariantChecker& checker() { return checker_; }
  [[nodiscard]] Duration now() const { return timeline_.now(); }

  ServerProcess& server(ServerId id) { return servers_.at(raw(id) - raw(servers_.front().id())); }
  ServerProcess& server(std::uint32_t id) { return server(ServerId{id}); }
  std::deque<ServerProcess>& servers() { return servers_; }
  std::vector<ServerProcess*> servers_except(const ServerProcess& excluded);
  void start_all();
  // The running leader of the highest epoch, if any.
  ServerProcess* leader();

  // Gives a single server's zoo.cfg that many voters, and adds the others, empty and stopped.
  void grow_to(std::uint32_t voters);
  // As the `covey` command does, with a super user's login.
  AdminClient& begin_admin_request(ServerProcess& through, const protocol::AdminRequest& request);
  AdminClient& admin_request(ServerProcess& through, const protocol::AdminRequest& request);

  // These need Options::policy.reconfig. A new server starts empty, and follows
  // the present leader without a vote.
  ServerProcess& add_server();
  // The answer is the client's last.
  RawClient& begin_reconfig(ServerProcess& through, const std::vector<ServerProcess*>& voters,
                            const std::vector<ServerProcess*>& observers = {});
  // Nothing if the connection ends first.
  std::optional<protocol::Error> reconfigure(ServerProcess& through,
                                             const std::vector<ServerProcess*>& voters,
                                             const std::vector<ServerProcess*>& observers = {});

  // A client of those servers, or of all of them.
  ClientProcess& add_client(const std::vector<ServerProcess*>& servers = {},
                            client::Options options = {});
  // The same, once it has a session.
  ClientProcess& connect(const std::vector<ServerProcess*>& servers = {},
                         client::Options options = {});
  RawClient& add_raw_client(ServerProcess& server) {
    return raw_clients_.emplace_back(network_, server);
  }
  std::deque<ClientProcess>& clients() { return clients_; }

  // Cuts a process off from every server, in both directions. A server keeps its clients.
  void isolate(const Process& process);
  // The same, but the other servers hear of it at once, while this one goes on believing in them.
  void isolate_unnoticed(const ServerProcess& server);
  void heal() { network_.heal(); }

  void run_for(Duration time);
  // Tests the condition after each event. False if the time ran out.
  bool run_until(const Condition& condition, Duration limit);
  void await(std::string_view what, const Condition& condition, Duration limit = kDefaultTimeout);

  template <typename Result>
  Result await(const Pending<Result>& pending) {
    await("a result", [&] { return pending.ready(); });
    return *pending;
  }
  client::Reply call(ClientProcess& client, const client::Operation& request,
                     const client::CallOptions& options = {}) {
    return await(client.submit(request, options));
  }
  // Until every running server serves one leader, at the same zxid and with the same state.
  void await_convergence();
  // Until each running server has been seen to serve with all that the leader has applied now.
  // Unlike agreement, that also comes while writes and elections go on.
  void await_catching_up();
  // These wait for agreement first.
  ServerProcess& await_leader();
  ServerProcess& await_follower();

 private:
  class UnreachableHost final : public Host {
   public:
    [[nodiscard]] const std::string& name() const override { return name_; }
    void wake() override {}
    bool accept(Socket& /*socket*/) override { return false; }

   private:
    std::string name_ = "nobody";
  };

  Host& host_at(ServerId id, const Endpoint& address) override;
  void after_turn(ServerProcess& server) override { checker_.inspect(server); }

  DiskOptions disk_options_;
  Random random_;
  Timeline timeline_;
  Network network_;
  ProcessContext process_context_;
  InvariantChecker checker_;
  std::deque<ServerProcess> servers_;
  std::deque<ClientProcess> clients_;
  std::deque<RawClient> raw_clients_;
  std::deque<AdminClient> admin_clients_;
  UnreachableHost unreachable_host_;
};

}  // namespace covey::sim
