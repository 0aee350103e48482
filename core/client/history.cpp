#include "core/client/history.hpp"

#include <algorithm>

#include "core/client/call.hpp"

namespace covey::client {
namespace {

Batch batch_of(const protocol::TransactionItem& item) {
  Batch batch{item.zxid, item.time, item.cause, item.session};
  for (Reader caller(item.caller.substr(std::min(item.caller.size(), sizeof(std::int32_t))));
       !caller.at_end();) {
    batch.caller.push_back({0, caller.read<Bytes>(), caller.read<Bytes>()});
  }
  return batch;
}

}  // namespace

Change change_of(const protocol::ChangeItem& item, std::string_view chroot) {
  return {item.type,
          std::string(without_chroot(item.path, chroot)),
          std::optional<Bytes>(item.data),
          item.stat,
          Reader(item.acl).read<std::vector<Acl>>(),
          item.mode,
          Milliseconds{item.ttl_ms}};
}

History read_history(Reader& body, std::string_view chroot) {
  History history;
  std::vector<Batch>& batches = history.batches;
  for (Reader items(body.read<BytesView>()); !items.at_end();) {
    const auto item = items.read<protocol::HistoryItem>();
    if (const auto* transaction = std::get_if<protocol::TransactionItem>(&item)) {
      batches.push_back(batch_of(*transaction));
    } else if (const auto* change = std::get_if<protocol::ChangeItem>(&item)) {
      if (batches.empty()) {
        batches.push_back({.is_state = true});
      }
      batches.back().changes.push_back(change_of(*change, chroot));
    } else if (items.ok()) {
      history.summary = std::get<protocol::HistorySummary>(item);
      return history;
    }
  }
  body.fail();
  return history;
}

}  // namespace covey::client
