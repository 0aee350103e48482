#include "tests/fuzz/scripted_client.hpp"

#include <array>
#include <utility>

#include "core/archive/offline.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/sim/fake_disk.hpp"

namespace covey::fuzz {
namespace {

namespace op = client::op;
using client::Status;
using protocol::CreateMode;

client::Options client_options(bool extensions) {
  return {.servers = {{"server", 1}},
          .credentials = {{"sasl", kSaslLogin}, {"digest", kSuperLogin}},
          .max_reply_bytes = 64 * kKiB,
          .extensions = extensions};
}

}  // namespace

ScriptedClient::ScriptedClient(bool extensions)
    : client_(client_options(extensions), {.entropy = [] { return 1; }}, now_) {
  turn([this] { make_calls(); });
}

void ScriptedClient::make_calls() {
  const std::array<client::Acl, 4> acl{
      {{31, "auth", ""}, {1, "ip", "10.0.0.0/8"}, {3, "ip", "::1"}, {1, "world", "anyone"}}};
  const client::CallOptions watching{.watcher = client_.add_watcher([](const auto&) {})};
  call(op::AddWatch{"/", /*recursive=*/true}, watching);
  call(op::Exists{"/a"}, watching, Status::no_node);
  call(op::Create{"/a", "data"});
  call(op::Create{"/zookeeper/quota/a"});
  call(op::Create{"/zookeeper/quota/a/zookeeper_limits", "count=2,bytes=9=;countHardLimit=9"});
  call(op::Create{"/zookeeper/quota/a/zookeeper_stats"});
  call(op::GetChildren{"/a"}, watching);
  call(op::Create{"/a/e", std::nullopt, CreateMode::ephemeral, acl});
  call(op::Create{"/a/s", "", CreateMode::persistent_sequential});
  call(op::Create{"/a/t", "", CreateMode::ttl, {}, Milliseconds{5}});
  call(op::Create{"/c", "", CreateMode::container});
  call(op::GetData{"/a"}, watching);
  call(op::SetData{"/a", "more", 0}, {.fence = std::array{std::string("/a/e")}});
  call(op::SetAcl{"/a", acl});
  call(op::Multi{std::to_array<op::Write>(
      {op::Check{"/a", 1}, op::Create{"/c/x"}, op::SetData{"/c/x", "x"}, op::Remove{"/c/x"}})});
  call(op::Multi{std::to_array<op::Write>({op::Check{"/a"}, op::Remove{"/b"}})}, {},
       Status::no_node);
  call(op::Remove{"/a"}, {}, Status::not_empty);
  call(op::MultiRead{std::to_array<op::Read>({op::GetData{"/a"}, op::GetChildren{"/a"}})});
  call(op::GetChildrenPage{"/a", "e", 1});
  call(op::GetAcl{"/a"});
  call(op::GetEphemerals{});
  call(op::CountDescendants{"/"});
  call(op::Sync{});
  call(op::WhoAmI{});
}

void ScriptedClient::call(const client::Operation& request, const client::CallOptions& options,
                          Status expected) {
  ++submitted_;
  client_.submit(request, options,
                 [this, expected, done = false](const client::Reply& reply) mutable {
                   expect(!std::exchange(done, true), "a call ends once");
                   ++answered_;
                   failed_ += reply.status == expected ? 0 : 1;
                 });
}

void ScriptedClient::turn(const std::function<void()>& events) {
  client_.begin_turn(now_);
  events();
  if (const auto dial = client_.end_turn().dial) {
    connection_ = dial->connection;
    turn([this] { client_.connected(connection_); });
  }
  if (const BytesView output = client_.output(connection_); !output.empty()) {
    output_ += output;
    if (client_.sent(connection_, output.size())) {
      turn([] {});
    }
  }
}

void ScriptedClient::receive(BytesView bytes) {
  turn([&] { client_.receive(connection_, bytes); });
}

Bytes ScriptedClient::take_output() {
  return std::exchange(output_, {});
}

void ScriptedClient::lose_connection() {
  turn([this] { client_.disconnected(connection_, "connection reset"); });
  now_ += Milliseconds{500};
  turn([] {});
}

void ScriptedClient::close() {
  turn([this] { client_.close(Duration{}); });
}

void ScriptedClient::run_against(Server& server, const std::function<void()>& meanwhile) {
  const ConnectionId id = server.accept_client();
  for (Bytes requests; !(requests = take_output()).empty();) {
    sent += requests;
    server.receive(id, requests);
    server.settle();
    meanwhile();
    const Bytes replies = server.take_output(id);
    received += replies;
    receive(replies);
  }
}

void run_script_on(storage::Disk& disk, const server::Options& options) {
  Server server(disk, options);
  ScriptedClient scripted;
  scripted.run_against(server);
  expect(scripted.all_as_expected(), "a new server gives the usual answers");
}

void exercise(Server& server) {
  ScriptedClient scripted;
  scripted.run_against(server);
  expect(scripted.all_answered(), "a server that has started answers every call");
  server.advance_time(kLongWait);
}

std::unique_ptr<tree::State> state_after_script() {
  sim::FakeDisk disk;
  run_script_on(disk);
  return archive::read_stored(disk, disk, Logger{}).state;
}

void serve(tree::State& state) {
  sim::FakeDisk disk;
  archive::write_seed_snapshot(disk, state, Epoch{1});
  Server server(disk, options_of());
  exercise(server);
}

}  // namespace covey::fuzz
