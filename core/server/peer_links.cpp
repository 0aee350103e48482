#include "core/server/peer_links.hpp"

#include <utility>

#include "core/wire/codec.hpp"

namespace covey::server {
namespace {

constexpr std::uint32_t kMagic = 0x43565950;  // "CVYP"
constexpr std::uint32_t kProtocolVersion = 1;

// The first frame each way. After it each frame is a zab::Message, or empty to show life.
struct Hello {
  std::uint32_t magic;
  std::uint32_t version;
  ServerId from;
  ServerId to;
  std::vector<ServerId> voters;
};

constexpr std::size_t kMaxHelloBytes = 4 * kKiB;
constexpr std::size_t kMaxMessageBytes = storage::kMaxEntryBytes;
constexpr std::size_t kMaxLinks = 256;  // Bounds the connections that never say who they are.
constexpr Milliseconds kFirstBackoff{5};
constexpr int kDialTimeouts = 4;  // In election timeouts: a dial includes resolving the name.

}  // namespace

PeerLinks::PeerLinks(Context& context, Sockets& sockets, zab::Node& node, OnForward on_forward)
    : context_(context), sockets_(sockets), node_(node), on_forward_(std::move(on_forward)) {
  for (const auto* group : {&context.options.voters, &context.options.observers}) {
    for (const ServerId id : *group) {
      peers_[id].next_dial = context.now;
    }
  }
  peers_.erase(context.options.id);
}

ServerId PeerLinks::peer_of(ConnectionId id) const {
  const auto link = links_.find(id);
  return link == links_.end() ? ServerId{} : link->second.peer;
}

ConnectionId PeerLinks::accept() {
  if (links_.size() >= kMaxLinks) {
    const auto oldest = std::ranges::find_if(
        links_, [](const auto& each) { return each.second.peer == ServerId{}; });
    if (oldest != links_.end()) {
      drop(oldest->second);
    }
  }
  Socket& socket = sockets_.open();
  links_.emplace(socket.id,
                 Link{socket, ServerId{}, context_.now + context_.options.election_timeout});
  return socket.id;
}

void PeerLinks::dial(ServerId id, Peer& peer) {
  Socket& socket = sockets_.open();
  Link link{socket, id, context_.now + kDialTimeouts * context_.options.election_timeout};
  link.dialled = true;
  Link& added = links_.emplace(socket.id, std::move(link)).first->second;
  if (id < context_.options.id) {
    peer.link = &added;
  }
  peer.next_dial = kNever;
  context_.effects.dials.push_back({socket.id, id});
}

void PeerLinks::connected(ConnectionId id) {
  Link& link = links_.at(id);
  link.deadline = context_.now + context_.options.election_timeout;
  send_hello(link);
}

void PeerLinks::send_hello(Link& link) {
  const Options& options = context_.options;
  wire::Writer(sockets_.output(link.socket))
      .write_frame(Hello{kMagic, kProtocolVersion, options.id, link.peer, options.voters});
}

void PeerLinks::receive(ConnectionId id, BytesView bytes) {
  Link& link = links_.at(id);
  if (link.up) {
    link.deadline = context_.now + context_.options.election_timeout;
  }
  link.input.back().append(bytes);
  BytesView input = link.input.unread();
  while (wire::claimed_length(input) <= (link.up ? kMaxMessageBytes : kMaxHelloBytes)) {
    const auto frame = wire::take_frame(input);
    if (!frame) {
      link.input.consume(link.input.size() - input.size());
      return;
    }
    const bool understood = link.up ? handle_message(link, *frame) : handle_hello(link, *frame);
    if (!understood || !has(id)) {
      break;
    }
  }
  close(id);
}

bool PeerLinks::handle_hello(Link& link, BytesView frame) {
  const Options& options = context_.options;
  const auto hello = wire::decode<Hello>(frame);
  if (!hello || hello->magic != kMagic) {
    complain("something that is not a Covey server connected to the quorum port");
    return false;
  }
  const auto peer = peers_.find(hello->from);
  if (hello->version != kProtocolVersion) {
    complain(text("server {} speaks version {} of the peer protocol, and this one version {}",
                  raw(hello->from), hello->version, kProtocolVersion));
    return false;
  }
  if (peer == peers_.end() || hello->to != options.id || hello->voters != options.voters ||
      (link.dialled && link.peer != hello->from)) {
    complain(text("server {} does not have the same server.N lines as this one", raw(hello->from)));
    return false;
  }

  if (!link.dialled) {
    if (hello->from < options.id) {  // A knock.
      if (peer->second.link != nullptr && !peer->second.link->up) {
        drop(*peer->second.link);
      }
      peer->second.next_dial = peer->second.link == nullptr ? context_.now : kNever;
      return false;
    }
    if (peer->second.link != nullptr) {
      close(peer->second.link->socket.id);
    }
    peer->second.link = &link;
    link.peer = hello->from;
    send_hello(link);
  } else if (peer->second.link != &link) {
    return false;
  }
  link.up = true;
  link.deadline = context_.now + options.election_timeout;
  link.next_beat = context_.now + beat_interval();
  peer->second.backoff = {};
  node_.link_up(link.peer);
  return true;
}

bool PeerLinks::handle_message(const Link& link, BytesView frame) {
  if (frame.empty()) {
    return true;
  }
  const auto message = wire::decode<zab::Message>(frame);
  if (!message) {
    complain(text("server {} sent a malformed message", raw(link.peer)));
    return false;
  }
  if (const BytesView requests = node_.receive(link.peer, *message); !requests.empty()) {
    on_forward_(requests);
  }
  return true;
}

// A misconfigured peer dials many times a second, so repeats are left out.
void PeerLinks::complain(std::string complaint) {
  if (complaint != last_complaint_) {
    context_.logger().warning("closing a peer connection: {}", complaint);
    last_complaint_ = std::move(complaint);
  }
}

void PeerLinks::close(ConnectionId id) {
  if (const auto found = links_.find(id); found != links_.end()) {
    if (found->second.up) {
      context_.logger().info("lost the link to server {}", raw(found->second.peer));
      node_.link_down(found->second.peer);
    }
    drop(found->second);
  }
}

void PeerLinks::drop(Link& link) {
  if (const auto found = peers_.find(link.peer);
      found != peers_.end() && found->second.link == &link) {
    Peer& peer = found->second;
    peer.link = nullptr;
    if (link.dialled) {
      peer.backoff = std::min(std::max<Duration>(2 * peer.backoff, kFirstBackoff), beat_interval());
      peer.next_dial = context_.now + peer.backoff;
    }
  }
  const ConnectionId id = link.socket.id;
  links_.erase(id);
  sockets_.close(id);
}

void PeerLinks::send(ServerId peer, const zab::Message& message) {
  Link& link = *peers_.at(peer).link;
  wire::Writer(sockets_.output(link.socket)).write_frame(message);
  link.next_beat = context_.now + beat_interval();
}

void PeerLinks::hang_up(ServerId peer) {
  drop(*peers_.at(peer).link);
}

void PeerLinks::close_silent_links() {
  for (auto next = links_.begin(); next != links_.end();) {
    const auto& [id, link] = *next++;
    if (context_.now >= link.deadline) {
      close(id);
    }
  }
}

void PeerLinks::dial_and_beat() {
  for (auto& [id, peer] : peers_) {
    if (context_.now >= peer.next_dial) {
      dial(id, peer);
    }
    context_.wake_by(peer.next_dial);
  }
  for (auto& [id, link] : links_) {
    if (context_.now >= link.next_beat) {
      wire::Writer(sockets_.output(link.socket)).write_frame();
      link.next_beat = context_.now + beat_interval();
    }
    context_.wake_by(std::min(link.deadline, link.next_beat));
  }
}

}  // namespace covey::server
