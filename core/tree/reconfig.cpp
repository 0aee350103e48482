#include "core/tree/reconfig.hpp"

#include <utility>

#include "core/base/parse.hpp"
#include "core/tree/transaction.hpp"

namespace covey::tree {
namespace {

using wire::Error;

constexpr std::size_t kMaxMembers = 255;

std::vector<BytesView> items_of(BytesView list) {
  std::vector<BytesView> items = split(list, ',');
  std::erase(items, BytesView{});
  return items;
}

}  // namespace

wire::Ensemble ensemble_in(const Tree& tree) {
  const Node& node = *tree.find(wire::kEnsemblePath);
  return lists_ensemble(node.attributes()) ? wire::parse_ensemble(node.data().value_or(""))
                                           : wire::Ensemble{};
}

wire::Ensemble ensemble_set_by(BytesView batch) {
  BytesView last;
  for_each_transaction(batch, Zxid{}, [&last](const Transaction& each) { last = each.changes; });
  const auto change = wire::Reader(last).read<Change>();
  check(std::holds_alternative<SetEnsemble>(change),
        "an entry with new voters ends by setting them");
  return wire::parse_ensemble(std::get<SetEnsemble>(change).lines);
}

std::variant<wire::Ensemble, Error> apply_reconfig(wire::Ensemble ensemble,
                                                   const wire::ReconfigRequest& request) {
  if (request.version != wire::kNoZxid && request.version != ensemble.version) {
    return Error::bad_version;
  }
  if (request.members) {
    ensemble.members.clear();
  }
  for (const BytesView item : items_of(request.members ? "" : request.leaving)) {
    const auto id = wire::parse_server_id(item);
    if (!id) {
      return Error::bad_arguments;
    }
    std::erase_if(ensemble.members, [id](const wire::Member& member) { return member.id == id; });
  }
  for (const BytesView item : items_of(request.members.value_or(request.joining))) {
    auto member = wire::parse_member(item);
    if (!member || (!member->client && !request.members) || ensemble.members.size() > kMaxMembers) {
      return Error::bad_arguments;
    }
    ensemble.put(std::move(*member));
  }
  return ensemble;
}

}  // namespace covey::tree
