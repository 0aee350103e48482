#include "core/tree/image.hpp"

#include <utility>

#include "core/base/overloaded.hpp"
#include "core/wire/codec.hpp"
#include "core/wire/ensemble.hpp"

namespace covey::tree {
namespace {

// These declarations are the snapshot's format: only ever append an alternative.
struct SavedSession {
  SessionId id;
  SessionTerms terms;
};

struct SavedOutcome {
  SessionId session;
  KeptOutcomes::Entry entry;
};

struct SavedNode {
  BytesView path;
  DataView data;
  Acl acl;
  Attributes attributes;
};

using Saved = std::variant<SavedSession, SavedOutcome, SavedNode>;

Saved saved(const Tree& tree, const Node& node, BytesView path) {
  return SavedNode{path, node.data(), tree.acl_of(node), node.attributes()};
}

template <typename Visitor>
void save_sessions(const State& state, Visitor save) {
  for (const auto& [id, session] : state.sessions()) {
    save(SavedSession{id, session.terms});
    for (const KeptOutcomes::Entry& entry : session.outcomes.entries()) {
      save(SavedOutcome{id, entry});
    }
  }
}

// What applying transactions takes for granted.
bool is_sound(const State& state) {
  const Node* members = state.tree().find(wire::kEnsemblePath);
  bool sound = members != nullptr && members->attributes().kind == NodeKind::persistent;
  state.tree().for_each_node([&](const Node& node) {
    const Attributes its = node.attributes();
    sound = sound && its.kind <= NodeKind::ttl &&
            (its.kind != NodeKind::ephemeral ||
             (node.child_count() == 0 && state.sessions().contains(its.owner())));
  });
  return sound;
}

}  // namespace

ImageWriter::ImageWriter(State& state, std::size_t part_bytes)
    : tree_(state.tree_), part_bytes_(part_bytes), unvisited_digest_(tree_.digest()) {
  const auto save = [this](const Saved& record) {
    if (parts_.empty() || parts_.back().size() >= part_bytes_) {
      parts_.emplace_back();
    }
    wire::Writer(parts_.back()).write(record);
  };
  save_sessions(state, save);
  tree_.begin_walk([this, save](const Node& node) {
    const Bytes path = node.path();
    unvisited_digest_ -= tree_.digest_of(node, path);
    save(saved(tree_, node, path));
  });
}

ImageWriter::~ImageWriter() {
  tree_.end_walk();
}

std::optional<Bytes> ImageWriter::next_part() {
  while (walking_ && (parts_.empty() || parts_.front().size() < part_bytes_)) {
    walking_ = tree_.step_walk();
  }
  if (parts_.empty()) {
    // Otherwise a fault in memory would be saved under a good checksum.
    check(unvisited_digest_ == 0, "the nodes in memory are what was written to them");
    return std::nullopt;
  }
  Bytes part = std::move(parts_.front());
  parts_.pop_front();
  return part;
}

ImageLoader::ImageLoader(Zxid zxid) {
  state_->applied_ = zxid;
}

void ImageLoader::add(BytesView part) {
  const Overloaded restore{
      [this](SavedSession& session) { add_session(session.id, std::move(session.terms)); },
      [this](SavedOutcome& outcome) {
        const auto session = state_->sessions_.find(outcome.session);
        ok_ = session != state_->sessions_.end();
        if (ok_) {
          session->second.outcomes.keep(std::move(outcome.entry));
        }
      },
      [this](SavedNode& node) { add_node(node.path, node.data, node.acl, node.attributes); },
  };
  for (wire::Reader reader(part); ok_ && !reader.at_end();) {
    auto record = reader.read<Saved>();
    ok_ = reader.ok();
    if (ok_) {
      std::visit(restore, record);
    }
  }
}

void ImageLoader::add_session(SessionId id, SessionTerms terms) {
  ok_ = ok_ && state_->sessions_.try_emplace(id, Session{std::move(terms)}).second;
}

void ImageLoader::add_node(BytesView path, DataView data, Acl acl, const Attributes& attributes) {
  ok_ = ok_ && path.starts_with('/') && path.size() <= Node::kLongestPath && attributes.exists() &&
        state_->tree_.restore(path, data, acl, attributes);
}

std::unique_ptr<State> ImageLoader::finish() && {
  return ok_ && state_->tree_.is_whole() && is_sound(*state_) ? std::move(state_) : nullptr;
}

std::uint64_t fingerprint(const State& state) {
  std::uint64_t sum = raw(state.applied());  // A sum, so that order does not matter.
  Bytes encoded;
  const auto add = [&](const Saved& record) {
    encoded.clear();
    wire::Writer(encoded).write(record);
    sum += hash_bytes(encoded);
  };
  save_sessions(state, add);
  state.tree().for_each_node([&](const Node& node) {
    const Bytes path = node.path();
    add(saved(state.tree(), node, path));
    sum += hash_bytes(path, node.child_count()) + node.descendant_count();
  });
  return sum;
}

}  // namespace covey::tree
