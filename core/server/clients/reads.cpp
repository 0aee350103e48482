#include "core/server/clients/reads.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "core/base/limits.hpp"
#include "core/server/clients/name_list.hpp"
#include "core/tree/session.hpp"

namespace covey::server {
namespace {

using protocol::Case;
using protocol::Error;
using protocol::Handling;
using protocol::Opcode;
using protocol::ReplyBody;
using protocol::permission::kAdmin;
using protocol::permission::kRead;
using tree::Node;

// Without these limits, a small request could ask for the same large node thousands of times.
constexpr std::size_t kMaxMultiReadBytes = 64 * kMiB;
constexpr std::size_t kMaxMultiReadSteps = 1'000'000;
constexpr std::size_t kAclBytesPerStep = 16;

// A Writer that also gives its buffer, so that a large reply can reserve its room.
struct ReplyWriter : Writer {
  explicit ReplyWriter(Bytes& output) : Writer(output), buffer(output) {}
  Bytes& buffer;
};

const Node* find_to_read(const tree::Tree& tree, BytesView path) {
  return tree.find(path.empty() ? "/" : path);
}

bool permits(const Reads& reads, const Node& node, std::uint32_t permissions) {
  const tree::Acl acl = reads.tree.acl_of(node);
  reads.tree.count(tree::cost_of_acl_check(acl.encoded.size()));
  return acl.permits(permissions, reads.caller);
}

// Calls `use` if the node exists and the connection may read it.
template <typename Use>
Error with_node(const Reads& reads, BytesView path, std::uint32_t permissions, Use use) {
  const Node* node = find_to_read(reads.tree, path);
  if (node == nullptr) {
    return Error::no_node;
  }
  if (!permits(reads, *node, permissions)) {
    return Error::no_auth;
  }
  return use(*node);
}

Error watch_if_asked(const Reads& reads, const protocol::ReadRequest& request, WatchKinds kind) {
  return !request.watch || reads.watches.add(reads.connection, request.path, kind)
             ? Error::ok
             : kTooManyWatches;
}

Error exists(const Reads& reads, const protocol::ReadRequest& request, Writer& reply) {
  if (request.path.find('\0') != BytesView::npos) {
    return Error::bad_arguments;
  }
  const Error error = with_node(reads, request.path, kRead, [&](const Node& node) {
    reply.write(node.stat());
    return Error::ok;
  });
  return error == Error::no_auth || watch_if_asked(reads, request, watch::kData) == Error::ok
             ? error
             : kTooManyWatches;
}

Error get_data(const Reads& reads, const protocol::ReadRequest& request, Writer& reply) {
  return with_node(reads, request.path, kRead, [&](const Node& node) {
    reply.write(node.data(), node.stat());
    return watch_if_asked(reads, request, watch::kData);
  });
}

template <bool WithStat>
Error get_children(const Reads& reads, const protocol::ReadRequest& request, ReplyWriter& reply) {
  return with_node(reads, request.path, kRead, [&](const Node& node) {
    NameList::children(reads.tree, node).append_to(reply.buffer);
    if constexpr (WithStat) {
      reply.write(node.stat());
    }
    return watch_if_asked(reads, request, watch::kChildren);
  });
}

Error get_children_page(const Reads& reads, const protocol::ChildrenPageRequest& request,
                        ReplyWriter& reply) {
  return with_node(reads, request.read.path, kRead, [&](const Node& node) {
    const NameList page = NameList::page(reads.tree, node, request);
    page.append_to(reply.buffer);
    reply.write(node.stat(), page.has_more());
    return watch_if_asked(reads, request.read, watch::kChildren);
  });
}

Error get_acl(const Reads& reads, const BytesView& path, Writer& reply) {
  return with_node(reads, path, kRead | kAdmin, [&](const Node& node) {
    reply.write_raw(reads.tree.acl_of(node).shown(permits(reads, node, kAdmin)));
    reply.write(node.stat());
    return Error::ok;
  });
}

Error count_descendants(const Reads& reads, const BytesView& path, Writer& reply) {
  return with_node(reads, path, kRead, [&](const Node& top) {
    reply.write(top.descendant_count());
    return Error::ok;
  });
}

// ZooKeeper takes a blank prefix to mean every path.
BytesView ephemerals_prefix(BytesView requested) {
  return requested.find_first_not_of(' ') == BytesView::npos ? BytesView{} : requested;
}

// Only a session that was imported, or that an older leader served, can be past this limit.
bool can_list_ephemerals(const tree::Tree& tree, SessionId session) {
  return tree.ephemeral_path_bytes_of(session) <= tree::kMaxEphemeralPathBytes;
}

Error get_ephemerals(const Reads& reads, const BytesView& prefix, ReplyWriter& reply) {
  if (!can_list_ephemerals(reads.tree, reads.session)) {
    return Error::bad_arguments;
  }
  NameList::ephemerals(reads.tree, reads.session, ephemerals_prefix(prefix))
      .append_to(reply.buffer);
  return Error::ok;
}

Error add_watch(const Reads& reads, const protocol::AddWatchRequest& request, Writer& reply) {
  using protocol::AddWatchMode;
  if (request.mode != AddWatchMode::persistent && request.mode != AddWatchMode::recursive) {
    return Error::marshalling_error;
  }
  reply.write(Error::ok);
  return watch_if_asked(
      reads, {request.path, /*watch=*/true},
      request.mode == AddWatchMode::persistent ? watch::kPersistent : watch::kRecursive);
}

std::optional<WatchKinds> kinds_of(protocol::WatcherType type) {
  switch (type) {
    case protocol::WatcherType::children: return watch::kChildren;
    case protocol::WatcherType::data: return watch::kData;
    case protocol::WatcherType::any: return watch::kAny;
    case protocol::WatcherType::persistent: return watch::kPersistent;
    case protocol::WatcherType::recursive: return watch::kRecursive;
    case protocol::WatcherType::branch: return watch::kBranch;
  }
  return std::nullopt;
}

template <bool Remove>
Error find_watches(const Reads& reads, const protocol::WatcherRequest& request, Writer& /*reply*/) {
  const auto kinds = kinds_of(request.type);
  if (!kinds) {
    return Error::marshalling_error;
  }
  if (!reads.watches.has(reads.connection, request.path, *kinds)) {
    return Error::no_watcher;
  }
  if constexpr (Remove) {
    reads.watches.remove(reads.connection, request.path, *kinds);
  }
  return Error::ok;
}

Error who_am_i(const Reads& reads, Writer& reply) {
  reply.write_raw(reads.caller.shown());
  return Error::ok;
}

struct MultiReadStep {
  Opcode opcode;
  const Node* node;
  Error error = Error::ok;
  NameList children;
};

struct MultiRead {
  std::vector<MultiReadStep> steps;
  std::vector<const Node*> parents;  // The nodes whose children are listed.
  bool is_malformed = false;         // The steps before the fault are kept.
};

MultiRead find_nodes_of_multi_read(const tree::Tree& tree, Reader request) {
  MultiRead multi;
  for (auto header = request.read<protocol::MultiHeader>(); !header.done;
       header = request.read<protocol::MultiHeader>()) {
    const BytesView path = request.read<protocol::ReadRequest>().path;
    if (header.opcode != Opcode::get_data && header.opcode != Opcode::get_children) {
      request.fail();
      break;
    }
    const Node* node = find_to_read(tree, path);
    multi.steps.push_back({header.opcode, node});
    if (node != nullptr && header.opcode == Opcode::get_children) {
      multi.parents.push_back(node);
    }
  }
  multi.is_malformed = !request.ok();
  return multi;
}

// Decides each step's result, and returns the size of the results. Returns nothing beyond a limit.
std::optional<std::size_t> plan_multi_read(const Reads& reads, MultiRead& multi) {
  static const std::size_t empty_result_bytes = encode(DataView{}, protocol::Stat{}).size();
  const std::size_t names = count_children(multi.parents);
  std::size_t bytes = 0;
  std::size_t steps = 0;
  for (MultiReadStep& step : multi.steps) {
    if (step.node == nullptr) {
      step.error = Error::no_node;
      continue;
    }
    steps += 1 + (reads.tree.acl_of(*step.node).encoded.size() / kAclBytesPerStep);
    if (!permits(reads, *step.node, kRead)) {
      step.error = Error::no_auth;
    } else if (step.opcode == Opcode::get_data) {
      bytes += empty_result_bytes + step.node->data_length();
    } else {
      step.children = NameList::children(reads.tree, *step.node, names);
      bytes += step.children.encoded_size();
    }
    if (bytes > kMaxMultiReadBytes || steps > kMaxMultiReadSteps) {
      return std::nullopt;
    }
  }
  return bytes;
}

// Each read succeeds or fails by itself, and sets no watch. A refusal copies no data.
Error multi_read(const Reads& reads, Reader& request, ReplyWriter& reply) {
  MultiRead multi = find_nodes_of_multi_read(reads.tree, request);
  const std::optional<std::size_t> bytes = plan_multi_read(reads, multi);
  if (!bytes || multi.is_malformed) {
    return bytes ? Error::marshalling_error : Error::bad_arguments;
  }
  const std::size_t headers =
      (multi.steps.size() + 1) * (sizeof(protocol::MultiHeader) + sizeof(Error));
  reply.buffer.reserve(reply.buffer.size() + headers + *bytes + NameList::kSpareBytes);
  for (const auto& [opcode, node, error, children] : multi.steps) {
    if (error != Error::ok) {
      reply.write(protocol::MultiHeader{Opcode::error, false, error}, error);
    } else if (opcode == Opcode::get_data) {
      reply.write(protocol::MultiHeader{opcode, false, error}, node->data(), node->stat());
    } else {
      reply.write(protocol::MultiHeader{opcode, false, error});
      children.append_to(reply.buffer);
    }
  }
  reply.write(protocol::kEndOfMulti);
  return Error::ok;
}

Error echo_path(const Reads& /*reads*/, const BytesView& path, Writer& reply) {
  reply.write(path);
  return Error::ok;
}

template <typename Request, typename Reply>
Error decode_and_run(Error (&handler)(const Reads&, const Request&, Reply&), const Reads& reads,
                     Reader& request, ReplyWriter& reply) {
  const auto decoded = request.read<Request>();
  return request.ok() ? handler(reads, decoded, reply) : Error::marshalling_error;
}

// Returns the nodes whose children a read lists.
std::vector<const Node*> parents_listed_by(const tree::Tree& tree, Opcode opcode,
                                           BytesView request) {
  if (opcode == Opcode::multi_read) {
    return find_nodes_of_multi_read(tree, Reader(request)).parents;
  }
  const ReplyBody reply = protocol::info_of(opcode).reply;
  const Node* node = reply == ReplyBody::names || reply == ReplyBody::names_stat
                         ? find_to_read(tree, Reader(request).read<BytesView>())
                         : nullptr;
  return node != nullptr ? std::vector{node} : std::vector<const Node*>{};
}

}  // namespace

bool Reads::may_pause(const tree::Tree& tree, Opcode opcode, BytesView request) {
  // A session's ephemeral nodes cannot be counted yet, because its earlier writes may add many.
  return opcode == Opcode::get_ephemerals ||
         count_children(parents_listed_by(tree, opcode, request)) > NameList::kMaxQuickNames;
}

bool Reads::prepare(const tree::Tree& tree, SessionId session, Opcode opcode, BytesView request,
                    Work budget) {
  if (opcode == Opcode::get_ephemerals) {
    return !can_list_ephemerals(tree, session) ||
           NameList::prepare(tree, session, ephemerals_prefix(Reader(request).read<BytesView>()),
                             budget);
  }
  // Each call finds the nodes again. A large multi_read must make more progress than that costs.
  const std::vector<const Node*> parents = parents_listed_by(tree, opcode, request);
  return parents.empty() ||
         NameList::prepare(tree, parents, std::max(budget, cost::of_bytes(16 * request.size())));
}

bool Reads::fits_in(std::size_t bytes, const tree::Tree& tree, Opcode opcode, BytesView request) {
  const Node* node = find_to_read(tree, Reader(request).read<BytesView>());
  switch (protocol::info_of(opcode).reply) {
    case ReplyBody::data:
    case ReplyBody::data_stat: return node == nullptr || node->data_length() <= bytes;
    case ReplyBody::acl_stat: return node == nullptr || tree.acl_of(*node).encoded.size() <= bytes;
    case ReplyBody::names:
    case ReplyBody::names_stat: {
      std::size_t names = node == nullptr ? 0 : node->child_count() * sizeof(std::int32_t);
      for (const Node* child = names == 0 ? nullptr : tree.first_child(*node);
           child != nullptr && names <= bytes; child = tree.next_sibling(*child)) {
        names += child->name().size();
      }
      return names <= bytes;
    }
    case ReplyBody::paths:
    case ReplyBody::history:
    case ReplyBody::results: return false;
    case ReplyBody::ignored:
    case ReplyBody::path:
    case ReplyBody::path_stat:
    case ReplyBody::stat:
    case ReplyBody::count:
    case ReplyBody::identities: break;
  }
  return request.size() <= bytes;
}

Error Reads::answer(Opcode opcode, Reader& request, Bytes& output) const {
  const std::size_t start = output.size();
  ReplyWriter reply(output);
  Error error = Error::unimplemented;
  const auto run = [&](auto& handler) { error = decode_and_run(handler, *this, request, reply); };
  protocol::match<Handling::read, Handling::sync>(
      opcode, [&](Case<Opcode::exists>) { run(exists); },
      [&](Case<Opcode::get_data>) { run(get_data); },
      [&](Case<Opcode::get_children>) { run(get_children<false>); },
      [&](Case<Opcode::get_children2>) { run(get_children<true>); },
      [&](Case<Opcode::get_children_page>) { run(get_children_page); },
      [&](Case<Opcode::get_acl>) { run(get_acl); },
      [&](Case<Opcode::get_all_children_number>) { run(count_descendants); },
      [&](Case<Opcode::get_ephemerals>) { run(get_ephemerals); },
      [&](Case<Opcode::add_watch>) { run(add_watch); },
      [&](Case<Opcode::check_watches>) { run(find_watches<false>); },
      [&](Case<Opcode::remove_watches>) { run(find_watches<true>); },
      [&](Case<Opcode::sync>) { run(echo_path); },
      [&](Case<Opcode::who_am_i>) { error = who_am_i(*this, reply); },
      [&](Case<Opcode::multi_read>) { error = multi_read(*this, request, reply); });
  tree.count(cost::of_bytes(output.size() - start));
  return error;
}

}  // namespace covey::server
