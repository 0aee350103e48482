#include "tests/sim/workloads/bystander.hpp"

#include "core/base/codec.hpp"
#include "core/protocol/handshake.hpp"

namespace covey::sim {
namespace {

// A real client gives up sooner. Staying on shows what a server answers after a long silence.
constexpr Duration kBystanderPatience = 4 * Bystander::kSessionTimeout;

}  // namespace

Bystander::Bystander(WorkloadContext& context, ServerProcess& server)
    : FrameClient("bystander", context.world.network(), server),
      world_(context.world),
      server_(server),
      times_live_(context.counters["work: checks that a live client has its session"]),
      pings_{world_.now()} {
  protocol::write_frame(output(), protocol::ConnectRequest{.timeout_ms = kSessionTimeout.count()});
}

bool Bystander::ping() {
  check_session();  // An expiry may be what has just closed the connection.
  if (disconnected() || (!pings_.empty() && world_.now() - pings_.front() > kBystanderPatience)) {
    close();
    return false;
  }
  if (session_ != SessionId{}) {
    Writer out(output());
    out.write_frame(protocol::RequestHeader{protocol::kPingXid, protocol::Opcode::ping});
    out.write_frame(protocol::RequestHeader{1, protocol::Opcode::exists}, BytesView{"/"},
                    /*watch=*/false);
    pings_.push_back(world_.now());
    reads_.push_back(world_.now());
    wake();
  }
  return true;
}

void Bystander::receive(BytesView frame) {
  Reader reader(frame);
  if (session_ == SessionId{}) {
    reader.read<std::int32_t>();  // The protocol's version.
    reader.read<std::int32_t>();  // The timeout.
    session_ = reader.read<SessionId>();
  } else if (const auto header = reader.read<protocol::ReplyHeader>();
             header.xid != protocol::kPingXid) {
    world_.checker().check_staleness(server_, header.zxid, reads_.front());
    reads_.pop_front();
    return;
  } else if (header.zxid == protocol::kNoZxid) {
    return;  // The server sent this by itself, so it answers no ping.
  } else if (session_seen_at_ == Zxid{}) {
    session_seen_at_ = header.zxid;
  }
  if (world_.now() - pings_.front() > kPromptly) {
    live_from_ = world_.now() + kSessionTimeout;
  }
  pings_.pop_front();
}

bool Bystander::is_live() const {
  return world_.now() >= live_from_ &&
         (pings_.empty() || world_.now() - pings_.front() <= kPromptly);
}

void Bystander::check_session() {
  const ServerProcess* leader = world_.leader();
  if (is_live() && leader != nullptr && session_seen_at_ != Zxid{} &&
      leader->report().applied >= session_seen_at_) {
    ++times_live_;
    world_.timeline().expect(leader->replica().has_session(session_),
                             "session {:#x} has expired, though {} answers its pings promptly",
                             raw(session_), server_.name());
  }
}

}  // namespace covey::sim
