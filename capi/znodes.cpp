#include "capi/call.hpp"
#include "capi/objects.hpp"

namespace op = covey::client::op;
using capi::Call;
using capi::data_of;
using capi::view_of;
using capi::with_call;

covey_status covey_client_create(covey_client* client, const char* path, size_t path_size,
                                 const char* data, size_t data_size, int32_t flags, int64_t ttl_ms,
                                 const covey_acl* acl, covey_hold* fence, covey_queue* queue,
                                 int64_t tag, covey_request** out_request) {
  return with_call(client, queue, tag, out_request, [&](Call& call) {
    const int32_t kind = capi::without(flags, COVEY_CREATE_PARENTS);
    const op::Create create{view_of(path, path_size), data_of(data, data_size),
                            capi::create_mode(kind, ttl_ms), capi::acl_of(acl),
                            covey::Milliseconds{ttl_ms}};
    call.fenced_by(fence);
    kind != flags ? call.create_with_parents(create) : call.write(create);
  });
}

covey_status covey_client_delete(covey_client* client, const char* path, size_t path_size,
                                 int32_t version, covey_hold* fence, covey_queue* queue,
                                 int64_t tag, covey_request** out_request) {
  return with_call(client, queue, tag, out_request, [&](Call& call) {
    call.fenced_by(fence).write(op::Remove{view_of(path, path_size), version});
  });
}

covey_status covey_client_delete_recursively(covey_client* client, const char* path,
                                             size_t path_size, int32_t version, covey_hold* fence,
                                             covey_queue* queue, int64_t tag,
                                             covey_request** out_request) {
  return with_call(client, queue, tag, out_request, [&](Call& call) {
    call.fenced_by(fence).delete_recursively({view_of(path, path_size), version});
  });
}

covey_status covey_client_set(covey_client* client, const char* path, size_t path_size,
                              const char* data, size_t data_size, int32_t version,
                              covey_hold* fence, covey_queue* queue, int64_t tag,
                              covey_request** out_request) {
  return with_call(client, queue, tag, out_request, [&](Call& call) {
    call.fenced_by(fence).write(
        op::SetData{view_of(path, path_size), data_of(data, data_size), version});
  });
}

covey_status covey_client_get(covey_client* client, const char* path, size_t path_size,
                              covey_watcher* watcher, covey_queue* queue, int64_t tag,
                              covey_request** out_request) {
  return with_call(client, queue, tag, out_request, [&](Call& call) {
    call.watched_by(watcher).read(op::GetData{view_of(path, path_size)});
  });
}

covey_status covey_client_exists(covey_client* client, const char* path, size_t path_size,
                                 covey_watcher* watcher, covey_queue* queue, int64_t tag,
                                 covey_request** out_request) {
  return with_call(client, queue, tag, out_request, [&](Call& call) {
    call.watched_by(watcher).read(op::Exists{view_of(path, path_size)});
  });
}

covey_status covey_client_children(covey_client* client, const char* path, size_t path_size,
                                   covey_watcher* watcher, covey_queue* queue, int64_t tag,
                                   covey_request** out_request) {
  return with_call(client, queue, tag, out_request, [&](Call& call) {
    call.watched_by(watcher).read(op::GetChildren{view_of(path, path_size)});
  });
}

covey_status covey_client_get_acl(covey_client* client, const char* path, size_t path_size,
                                  covey_queue* queue, int64_t tag, covey_request** out_request) {
  return with_call(client, queue, tag, out_request,
                   [&](Call& call) { call.read(op::GetAcl{view_of(path, path_size)}); });
}

covey_status covey_client_set_acl(covey_client* client, const char* path, size_t path_size,
                                  const covey_acl* acl, int32_t version, covey_queue* queue,
                                  int64_t tag, covey_request** out_request) {
  return with_call(client, queue, tag, out_request, [&](Call& call) {
    capi::require(acl != nullptr, "the ACL is NULL");
    call.write(op::SetAcl{view_of(path, path_size), capi::acl_of(acl), version});
  });
}

covey_status covey_client_sync(covey_client* client, covey_queue* queue, int64_t tag,
                               covey_request** out_request) {
  return with_call(client, queue, tag, out_request, [&](Call& call) { call.read(op::Sync{}); });
}

covey_status covey_client_watch(covey_client* client, const char* path, size_t path_size,
                                int32_t flags, covey_watcher* watcher, covey_queue* queue,
                                int64_t tag, covey_request** out_request) {
  return with_call(client, queue, tag, out_request, [&](Call& call) {
    capi::allow_flags(flags, COVEY_RECURSIVE);
    capi::require(watcher != nullptr, "the watcher is NULL");
    call.watched_by(watcher).read(op::AddWatch{view_of(path, path_size), flags == COVEY_RECURSIVE});
  });
}

covey_status covey_client_ephemerals(covey_client* client, const char* path, size_t path_size,
                                     covey_queue* queue, int64_t tag, covey_request** out_request) {
  return with_call(client, queue, tag, out_request,
                   [&](Call& call) { call.read(op::GetEphemerals{view_of(path, path_size)}); });
}

covey_status covey_client_children_page(covey_client* client, const char* path, size_t path_size,
                                        const char* after, size_t after_size, int32_t limit,
                                        covey_queue* queue, int64_t tag,
                                        covey_request** out_request) {
  return with_call(client, queue, tag, out_request, [&](Call& call) {
    call.read(op::GetChildrenPage{view_of(path, path_size), view_of(after, after_size),
                                  static_cast<std::uint32_t>(std::max(limit, 0))});
  });
}

covey_status covey_client_reconfigure(covey_client* client, const char* joining,
                                      size_t joining_size, const char* leaving, size_t leaving_size,
                                      int64_t version, covey_queue* queue, int64_t tag,
                                      covey_request** out_request) {
  return with_call(client, queue, tag, out_request, [&](Call& call) {
    call.write(op::Reconfigure{view_of(joining, joining_size), view_of(leaving, leaving_size),
                               static_cast<covey::Zxid>(version)});
  });
}

covey_status covey_client_count_descendants(covey_client* client, const char* path,
                                            size_t path_size, covey_queue* queue, int64_t tag,
                                            covey_request** out_request) {
  return with_call(client, queue, tag, out_request,
                   [&](Call& call) { call.read(op::CountDescendants{view_of(path, path_size)}); });
}

covey_status covey_client_authenticate(covey_client* client, const char* scheme, size_t scheme_size,
                                       const char* secret, size_t secret_size, covey_queue* queue,
                                       int64_t tag, covey_request** out_request) {
  return with_call(client, queue, tag, out_request, [&](Call& call) {
    call.read(op::Authenticate{view_of(scheme, scheme_size), view_of(secret, secret_size)});
  });
}

covey_status covey_client_who_am_i(covey_client* client, covey_queue* queue, int64_t tag,
                                   covey_request** out_request) {
  return with_call(client, queue, tag, out_request, [&](Call& call) { call.read(op::WhoAmI{}); });
}
