#include "core/server/clients/reads.hpp"

#include <optional>
#include <vector>

#include "core/base/limits.hpp"
#include "core/base/text.hpp"
#include "core/protocol/page.hpp"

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
constexpr std::size_t kMaxMultiReadEffort = 1'000'000;

bool permits(const Reads& reads, const Node& node, std::uint32_t permissions) {
  constexpr std::size_t kBytesPerEntry = 16;
  const tree::Acl acl = reads.tree.acl_of(node);
  reads.effort += 1 + (acl.encoded.size() / kBytesPerEntry);
  return acl.permits(permissions, reads.caller);
}

// Calls `use` if the node exists and the connection may read it.
template <typename Use>
Error with_node(const Reads& reads, BytesView path, std::uint32_t permissions, Use use) {
  const Node* node = reads.tree.find(path.empty() ? "/" : path);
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
Error get_children(const Reads& reads, const protocol::ReadRequest& request, Writer& reply) {
  return with_node(reads, request.path, kRead, [&](const Node& node) {
    reads.child_lists.write(reads.tree, node, reply);
    if constexpr (WithStat) {
      reply.write(node.stat());
    }
    return watch_if_asked(reads, request, watch::kChildren);
  });
}

Error get_children_page(const Reads& reads, const protocol::ChildrenPageRequest& request,
                        Writer& reply) {
  return with_node(reads, request.read.path, kRead, [&](const Node& node) {
    std::vector<BytesView> names;
    reads.tree.for_each_child(node, [&](const Node& child) { names.push_back(child.name()); });
    reads.effort += names.size();
    const bool has_more = protocol::trim_to_page(names, request);
    reply.write(names, node.stat(), has_more);
    return watch_if_asked(reads, request.read, watch::kChildren);
  });
}

BytesView user_of(BytesView digest_id) {
  return digest_id.substr(0, digest_id.find(':'));
}

Error get_acl(const Reads& reads, const BytesView& path, Writer& reply) {
  return with_node(reads, path, kRead | kAdmin, [&](const Node& node) {
    const std::vector<protocol::AclEntry> entries = reads.tree.acl_of(node).entries();
    const bool sees_hashes = permits(reads, node, kAdmin);
    reply.write(static_cast<std::int32_t>(entries.size()));
    for (const auto& [permissions, scheme, id] : entries) {
      reply.write(permissions, scheme,
                  scheme != "digest" || sees_hashes ? Bytes{id} : text("{}:x", user_of(id)));
    }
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

Error get_ephemerals(const Reads& reads, const BytesView& prefix, Writer& reply) {
  std::vector<Bytes> paths = reads.tree.ephemerals_of(reads.session);
  reads.effort += paths.size();
  if (prefix.find_first_not_of(' ') != BytesView::npos) {
    std::erase_if(paths, [&](const Bytes& path) { return !path.starts_with(prefix); });
  }
  reply.write(paths);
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
  std::vector<tree::Identity> identities = reads.caller.list();
  std::erase(identities, tree::Identity{tree::kUncheckedScheme, ""});
  for (tree::Identity& identity : identities) {
    if (identity.scheme == "digest") {
      identity.id = user_of(identity.id);
    }
  }
  reply.write(identities);
  return Error::ok;
}

// Each read succeeds or fails by itself, and sets no watch.
Error multi_read(const Reads& reads, Reader& request, Writer& reply) {
  const std::size_t effort_limit = reads.effort + kMaxMultiReadEffort;
  std::size_t bytes = 0;
  Bytes result;
  Writer result_writer(result);
  for (auto header = request.read<protocol::MultiHeader>(); !header.done;
       header = request.read<protocol::MultiHeader>()) {
    const protocol::ReadRequest read{request.read<protocol::ReadRequest>().path, /*watch=*/false};
    if (header.opcode != Opcode::get_data && header.opcode != Opcode::get_children) {
      return Error::marshalling_error;
    }
    result.clear();
    const Error error = header.opcode == Opcode::get_data
                            ? get_data(reads, read, result_writer)
                            : get_children<false>(reads, read, result_writer);
    if (error == Error::ok) {
      reply.write(protocol::MultiHeader{header.opcode, false, error});
      reply.write_raw(result);
    } else {
      reply.write(protocol::MultiHeader{Opcode::error, false, error}, error);
    }
    bytes += result.size();
    if (bytes > kMaxMultiReadBytes || reads.effort > effort_limit) {
      return Error::bad_arguments;
    }
  }
  reply.write(protocol::kEndOfMulti);
  return request.ok() ? Error::ok : Error::marshalling_error;
}

Error echo_path(const Reads& /*reads*/, const BytesView& path, Writer& reply) {
  reply.write(path);
  return Error::ok;
}

template <typename Request>
Error decode_and_run(Error (&handler)(const Reads&, const Request&, Writer&), const Reads& reads,
                     Reader& request, Writer& reply) {
  const auto decoded = request.read<Request>();
  return request.ok() ? handler(reads, decoded, reply) : Error::marshalling_error;
}

}  // namespace

bool Reads::fits_in(std::size_t bytes, const tree::Tree& tree, Opcode opcode, BytesView request) {
  const Node* node = tree.find(Reader(request).read<BytesView>());
  switch (protocol::info_of(opcode).reply) {
    case ReplyBody::data:
    case ReplyBody::data_stat: return node == nullptr || node->data_length() <= bytes;
    case ReplyBody::acl_stat: return node == nullptr || tree.acl_of(*node).encoded.size() <= bytes;
    case ReplyBody::names:
    case ReplyBody::names_stat: {
      std::size_t names = node == nullptr ? 0 : node->child_count() * sizeof(std::int32_t);
      if (names > 0 && names <= bytes) {
        tree.for_each_child(*node, [&](const Node& child) { names += child.name().size(); });
      }
      return names <= bytes;
    }
    case ReplyBody::paths:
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

Error Reads::answer(Opcode opcode, Reader& request, Writer& reply) const {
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
  return error;
}

}  // namespace covey::server
