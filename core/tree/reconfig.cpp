#include "core/tree/reconfig.hpp"

#include <utility>

#include "core/base/parse.hpp"
#include "core/tree/transaction.hpp"

namespace covey::tree {
namespace {

using protocol::Error;

constexpr std::size_t kMaxMembers = 255;

std::vector<BytesView> items_of(BytesView list) {
  std::vector<BytesView> items = split(list, ',');
  std::erase(items, BytesView{});
  return items;
}

}  // namespace

protocol::Ensemble ensemble_in(const Tree& tree) {
  const Node& node = *tree.find(protocol::kEnsemblePath);
  return lists_ensemble(node.attributes()) ? protocol::parse_ensemble(node.data().value_or(""))
                                           : protocol::Ensemble{};
}

protocol::Ensemble ensemble_set_by(BytesView batch) {
  BytesView last;
  for_each_transaction(batch, Zxid{}, [&last](const Transaction& each) { last = each.changes; });
  Change change;
  for (Reader records(last); !records.at_end();) {
    change = records.read<Change>();
  }
  check(std::holds_alternative<SetEnsemble>(change),
        "an entry with new voters ends by setting them");
  return protocol::parse_ensemble(std::get<SetEnsemble>(change).lines);
}

Error apply_reconfig(protocol::Ensemble& ensemble, const protocol::ReconfigRequest& request) {
  if (request.version != protocol::kNoZxid && request.version != ensemble.version) {
    return Error::bad_version;
  }
  if (request.members) {
    ensemble.members.clear();
  }
  for (const BytesView item : items_of(request.members ? "" : request.leaving)) {
    const auto id = protocol::parse_server_id(item);
    if (!id) {
      return Error::bad_arguments;
    }
    std::erase_if(ensemble.members,
                  [id](const protocol::Member& member) { return member.id == id; });
  }
  for (const BytesView item : items_of(request.members.value_or(request.joining))) {
    auto member = protocol::parse_member(item);
    if (!member || (!member->client && !request.members) || ensemble.members.size() > kMaxMembers) {
      return Error::bad_arguments;
    }
    ensemble.put(std::move(*member));
  }
  return Error::ok;
}

}  // namespace covey::tree
