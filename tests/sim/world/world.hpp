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
  bool start = true;           // If false, the servers' disks stay untouched.
  server::Options server;      // Every server gets these, with its own id.
  NetworkOptions network;
  DiskOptions disk;
  std::int64_t max_drift_ppm = 0;
  // A server's turn lasts as long as its work, times 1 or this. With 0, turns take no time.
  std::int64_t max_slowness = 0;
  // Unless this is 0, check_turn() judges every turn of a server. No request may then hold more
  // operations than this, and no session more ephemeral nodes.
  std::size_t max_operations = 0;
  Tracing tracing = Tracing::off;
};

// Returns the id by which an ACL names the client that authenticates with "user:password".
std::string digest_id(std::string_view credentials);

// Returns the server's entry in its own zoo.cfg, with the given role.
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
// Those calls throw Violation if an invariant is broken, a server crashes or a wait times out.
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
  // These send a request as the `covey` command does, with a super user's login. The second also
  // waits for the response.
  AdminClient& begin_admin_request(ServerProcess& through, const protocol::AdminRequest& request);
  AdminClient& admin_request(ServerProcess& through, const protocol::AdminRequest& request);

  // The next three need Options::policy.reconfig. A new server starts empty, and follows the
  // present leader without a vote.
  ServerProcess& add_server();
  // The client's last_reply_code() gives the result.
  RawClient& begin_reconfig(ServerProcess& through, const std::vector<ServerProcess*>& voters,
                            const std::vector<ServerProcess*>& observers = {});
  // Returns the reply's code, or nothing if the connection ends first.
  std::optional<protocol::Error> reconfigure(ServerProcess& through,
                                             const std::vector<ServerProcess*>& voters,
                                             const std::vector<ServerProcess*>& observers = {});

  // Adds a client of those servers, or of all servers if none is given.
  ClientProcess& add_client(const std::vector<ServerProcess*>& servers = {},
                            client::Options options = {});
  // Adds a client, and waits until it has a session.
  ClientProcess& connect(const std::vector<ServerProcess*>& servers = {},
                         client::Options options = {});
  RawClient& add_raw_client(ServerProcess& server) {
    return raw_clients_.emplace_back(network_, server);
  }
  std::deque<ClientProcess>& clients() { return clients_; }

  // Cuts a process off from every server, in both directions. A server keeps its clients.
  void isolate(const Process& process);
  // Like isolate(), but the other servers notice at once, while this one still trusts its links.
  void isolate_unnoticed(const ServerProcess& server);
  void heal() { network_.heal(); }

  void run_for(Duration time);
  // Tests the condition after each event. Returns false if the time runs out.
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
  // Waits until every running server serves in one epoch, at the same zxid and with the same state.
  void await_convergence();
  // Waits until each running server has served with all that the leader has applied by now. Unlike
  // convergence, that also happens while writes and elections go on.
  void await_catching_up();
  // These wait for convergence first.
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
  void after_turn(ServerProcess& server) override;

  DiskOptions disk_options_;
  std::size_t max_operations_;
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
