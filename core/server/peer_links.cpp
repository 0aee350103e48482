#include "core/server/peer_links.hpp"

#include <utility>

#include "core/base/overloaded.hpp"
#include "core/tree/reconfig.hpp"
#include "core/wire/codec.hpp"
#include "core/wire/host.hpp"

namespace covey::server {
namespace {

constexpr std::uint32_t kMagic = 0x43565950;  // "CVYP"
constexpr std::uint32_t kProtocolVersion = 1;

// The first frame each way.
struct Hello {
  std::uint32_t magic;
  std::uint32_t version;
  ServerId from;
  ServerId to;
  std::vector<ServerId> voters;  // In its zoo.cfg.
  bool reconfigurable;
  bool blank;
  ClientPorts ports;
  Bytes host_of_receiver;  // In the sender's zoo.cfg.
};

// Each later one. Checkpoints go out at every beat, and so also show life.
using Frame = std::variant<zab::Message, Checkpoints>;

Hello hello_of(const Options& options, const zab::Node& node, ServerId to) {
  const wire::Member* receiver = options.ensemble.find(to);
  return {kMagic,
          kProtocolVersion,
          options.id,
          to,
          options.voters(),
          options.policy.reconfig,
          node.member().profile().is_blank(),
          options.client_ports,
          receiver != nullptr ? receiver->quorum.host : ""};
}

// In containers each server's own line is often 0.0.0.0, which must never reach the list of members
// that a leader publishes.
void learn_own_host(Options& options, BytesView as_a_peer_says) {
  const auto host = wire::parse_host(as_a_peer_says);
  for (wire::Member& member : options.ensemble.members) {
    if (member.id == options.id && wire::is_wildcard(member.quorum.host) && host) {
      member.quorum.host = *host;
    }
  }
}

// Zab logs a batch unread, and one that cannot be applied would then stop every later start too.
bool has_malformed_batch(const Frame& frame) {
  const auto* to_follower = std::get_if<zab::ToFollower>(std::get_if<zab::Message>(&frame));
  const auto* proposal =
      to_follower != nullptr ? std::get_if<zab::Proposal>(&to_follower->message) : nullptr;
  if (proposal == nullptr) {
    return false;
  }
  wire::Reader batch(proposal->entry);
  batch.read<storage::EntryHeader>();
  for (batch.read<WallTime>(); !batch.at_end();) {
    wire::Reader transaction(batch.read<BytesView>());
    for (transaction.read<tree::Cause>(); !transaction.at_end();) {
      transaction.read<tree::Change>();
    }
    if (!transaction.ok()) {
      return true;
    }
  }
  return !batch.ok();
}

constexpr std::size_t kMaxHelloBytes = 4 * kKiB;
constexpr std::size_t kMaxMessageBytes = storage::kMaxEntryBytes;
constexpr std::size_t kMaxLinks = 256;  // Bounds the connections that never say who they are.
constexpr Milliseconds kFirstBackoff{5};
constexpr int kDialTimeouts = 4;  // In election timeouts: a dial includes resolving the name.

}  // namespace

PeerLinks::PeerLinks(Context& context, Sockets& sockets, zab::Node& node, Audit& audit,
                     OnForward on_forward)
    : context_(context),
      sockets_(sockets),
      node_(node),
      audit_(audit),
      on_forward_(std::move(on_forward)) {
  update_addresses();
}

void PeerLinks::update_addresses() {
  const zab::History& history = node_.member().history();
  const std::pair rolls(history.rolls().front().zxid, history.rolls().back().zxid);
  if (std::exchange(addresses_from_, rolls) == rolls) {
    return;
  }
  const Options& options = context_.options;
  const auto learn = [this](const wire::Ensemble& ensemble) {
    for (const wire::Member& member : ensemble.members) {
      peers_[member.id].address = member.quorum;
      peers_[member.id].removed = false;
    }
  };
  learn(options.ensemble);
  if (options.policy.reconfig) {
    const wire::Ensemble stored = tree::ensemble_in(context_.state->tree());
    for (auto& [id, peer] : peers_) {
      peer.removed = !stored.members.empty();
    }
    learn(stored);
    // Voters that are only proposed may need each other to elect the leader that commits them.
    for (const zab::Entry* entry = history.entry_after(history.delivered()); entry != nullptr;
         entry = history.entry_after(entry->last())) {
      if (!entry->new_voters().empty()) {
        learn(tree::ensemble_set_by(entry->payload()));
      }
    }
  }
  peers_.erase(options.id);
}

ServerId PeerLinks::peer_of(ConnectionId id) const {
  const auto link = links_.find(id);
  return link == links_.end() ? kNoServer : link->second.peer;
}

std::vector<PeerReport> PeerLinks::report() const {
  std::vector<PeerReport> peers;
  for (const auto& [id, peer] : peers_) {
    const bool linked = peer.link != nullptr && peer.link->up;
    if (linked || (peer.address && !peer.removed)) {
      peers.push_back({id, linked, peer.ports});
    }
  }
  return peers;
}

ConnectionId PeerLinks::accept() {
  if (links_.size() >= kMaxLinks) {
    const auto oldest = std::ranges::find_if(
        links_, [](const auto& each) { return each.second.peer == kNoServer; });
    if (oldest != links_.end()) {
      drop(oldest->second);
    }
  }
  Socket& socket = sockets_.open(/*is_peer=*/true);
  links_.emplace(socket.id,
                 Link{socket, kNoServer, context_.now + context_.options.election_timeout});
  return socket.id;
}

void PeerLinks::dial(ServerId id, Peer& peer) {
  Socket& socket = sockets_.open(/*is_peer=*/true);
  Link link{socket, id, context_.now + kDialTimeouts * context_.options.election_timeout};
  link.dialled = true;
  peer.link = &links_.emplace(socket.id, std::move(link)).first->second;
  context_.effects.dials.push_back({socket.id, id, peer.address.value()});
}

void PeerLinks::connected(ConnectionId id) {
  Link& link = links_.at(id);
  link.deadline = context_.now + context_.options.election_timeout;
  send_hello(link);
}

void PeerLinks::send_hello(Link& link) {
  link.greeted = true;
  wire::Writer(sockets_.output(link.socket))
      .write_frame(hello_of(context_.options, node_, link.peer));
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
  wire::Reader start(frame);
  if (start.read<std::uint32_t>() != kMagic) {
    complain("something that is not a Covey server connected to the quorum port");
    return false;
  }
  if (const auto version = start.read<std::uint32_t>(); version != kProtocolVersion) {
    complain(text("a peer speaks version {} of the protocol, and this server version {}", version,
                  kProtocolVersion));
    return false;
  }
  const Hello theirs = wire::decode<Hello>(frame).value_or(Hello{});
  const Hello ours = hello_of(options, node_, theirs.from);
  // With reconfig, a server may follow before it is a member. But founders must agree.
  const bool must_agree =
      !ours.reconfigurable || !theirs.reconfigurable || (ours.blank && theirs.blank);
  if (theirs.to != ours.from || theirs.from == ours.from || theirs.from == kNoServer ||
      (link.dialled && link.peer != theirs.from) ||
      (must_agree && (theirs.voters != ours.voters || !peers_.contains(theirs.from)))) {
    complain(text("server {} does not have the same server.N lines as this one", raw(theirs.from)));
    return false;
  }
  if (!link.dialled && !adopt(link, theirs.from)) {
    return false;
  }
  learn_own_host(context_.options, theirs.host_of_receiver);
  link.up = true;
  link.deadline = context_.now + options.election_timeout;
  peers_.at(link.peer).backoff = {};
  peers_.at(link.peer).ports = theirs.ports;
  node_.link_up(link.peer);
  return true;
}

bool PeerLinks::adopt(Link& accepted, ServerId from) {
  Peer& peer = peers_[from];
  if (peer.link != nullptr) {
    if (from < context_.options.id && peer.link->dialled && peer.link->greeted) {
      return false;
    }
    close(peer.link->socket.id);
  }
  peer.link = &accepted;
  accepted.peer = from;
  send_hello(accepted);
  return true;
}

bool PeerLinks::handle_message(const Link& link, BytesView frame) {
  const auto decoded = wire::decode<Frame>(frame);
  if (!decoded || has_malformed_batch(*decoded)) {
    complain(text("server {} sent a malformed message", raw(link.peer)));
    return false;
  }
  const auto to_node = [&](const zab::Message& message) {
    if (const BytesView requests = node_.receive(link.peer, message); !requests.empty()) {
      on_forward_(requests);
    }
  };
  std::visit(
      Overloaded{to_node, [&](const Checkpoints& theirs) { audit_.hear(link.peer, theirs); }},
      *decoded);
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
    audit_.forget(link.peer);
    peer.backoff = std::min(std::max<Duration>(2 * peer.backoff, kFirstBackoff), beat_interval());
    peer.next_dial = context_.now + peer.backoff;
  }
  const ConnectionId id = link.socket.id;
  links_.erase(id);
  sockets_.close(id);
}

void PeerLinks::send(ServerId peer, const zab::Message& message) {
  Link& link = *peers_.at(peer).link;
  wire::Writer(sockets_.output(link.socket)).write_frame(Frame{message});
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
  update_addresses();
  for (auto& [id, peer] : peers_) {
    if (peer.link != nullptr || !peer.address || (peer.removed && node_.stint())) {
      continue;
    }
    if (context_.now >= peer.next_dial) {
      dial(id, peer);
    } else {
      context_.wake_by(peer.next_dial);
    }
  }
  if (context_.now >= next_beat_) {
    beat();
  }
  for (const auto& [id, link] : links_) {
    context_.wake_by(std::min(link.deadline, next_beat_));
  }
}

void PeerLinks::beat() {
  next_beat_ = context_.now + beat_interval();
  const Frame news = audit_.take_news();
  for (auto& [id, link] : links_) {
    if (link.up) {
      wire::Writer(sockets_.output(link.socket)).write_frame(news);
    }
  }
}

}  // namespace covey::server
