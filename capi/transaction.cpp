#include <forward_list>
#include <string>
#include <vector>

#include "capi/call.hpp"
#include "capi/objects.hpp"

namespace op = covey::client::op;

struct covey_transaction {
  std::string_view keep(const char* bytes, size_t size) {
    return strings.emplace_front(capi::view_of(bytes, size));
  }
  covey::DataView keep_data(const char* bytes, size_t size) {
    return capi::data_of(bytes, size) ? covey::DataView{keep(bytes, size)} : std::nullopt;
  }
  std::span<const covey::client::Acl> keep(const covey_acl* acl) {
    const auto entries = capi::acl_of(acl);
    return acls.emplace_front(entries.begin(), entries.end());
  }

  void add_write(const op::Write& write) {
    capi::require(reads.empty(), "a transaction cannot mix reads and writes");
    writes.push_back(write);
  }
  void add_read(const op::Read& read) {
    capi::require(writes.empty(), "a transaction cannot mix reads and writes");
    reads.push_back(read);
  }

  std::vector<op::Write> writes;
  std::vector<op::Read> reads;
  // What the operations' views point to.
  std::forward_list<std::string> strings;
  std::forward_list<std::vector<covey::client::Acl>> acls;
};

covey_status covey_transaction_create(covey_transaction** out_transaction) {
  return capi::produce(out_transaction, [] { return new covey_transaction; });
}

covey_status covey_transaction_add_create(covey_transaction* transaction, const char* path,
                                          size_t path_size, const char* data, size_t data_size,
                                          int32_t flags, int64_t ttl_ms, const covey_acl* acl) {
  return capi::guarded([&] {
    auto& list = capi::required(transaction);
    list.add_write(op::Create{list.keep(path, path_size), list.keep_data(data, data_size),
                              capi::create_mode(flags, ttl_ms), list.keep(acl),
                              covey::Milliseconds{ttl_ms}});
  });
}

covey_status covey_transaction_add_delete(covey_transaction* transaction, const char* path,
                                          size_t path_size, int32_t version) {
  return capi::guarded([&] {
    auto& list = capi::required(transaction);
    list.add_write(op::Remove{list.keep(path, path_size), version});
  });
}

covey_status covey_transaction_add_set(covey_transaction* transaction, const char* path,
                                       size_t path_size, const char* data, size_t data_size,
                                       int32_t version) {
  return capi::guarded([&] {
    auto& list = capi::required(transaction);
    list.add_write(
        op::SetData{list.keep(path, path_size), list.keep_data(data, data_size), version});
  });
}

covey_status covey_transaction_add_check(covey_transaction* transaction, const char* path,
                                         size_t path_size, int32_t version) {
  return capi::guarded([&] {
    auto& list = capi::required(transaction);
    list.add_write(op::Check{list.keep(path, path_size), version});
  });
}

covey_status covey_transaction_add_get(covey_transaction* transaction, const char* path,
                                       size_t path_size) {
  return capi::guarded([&] {
    auto& list = capi::required(transaction);
    list.add_read(op::GetData{list.keep(path, path_size)});
  });
}

covey_status covey_transaction_add_children(covey_transaction* transaction, const char* path,
                                            size_t path_size) {
  return capi::guarded([&] {
    auto& list = capi::required(transaction);
    list.add_read(op::GetChildren{list.keep(path, path_size)});
  });
}

void covey_transaction_release(covey_transaction* transaction) {
  delete transaction;
}

covey_status covey_client_commit(covey_client* client, const covey_transaction* transaction,
                                 covey_hold* fence, covey_queue* queue, int64_t tag,
                                 covey_request** out_request) {
  return capi::with_call(client, queue, tag, out_request, [&](capi::Call& call) {
    const auto& list = capi::required(transaction);
    if (list.reads.empty()) {
      call.fenced_by(fence).write(op::Multi{list.writes});
    } else {
      capi::require(fence == nullptr, "only writes can be fenced");
      call.read(op::MultiRead{list.reads});
    }
  });
}
