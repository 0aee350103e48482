// Getters of results, stats and ACLs.

#include <algorithm>

#include "capi/objects.hpp"

namespace {

using capi::c_string;
using capi::element;
using capi::field;
using capi::unwrap;
using covey::client::Acl;
using covey::client::Reply;
using covey::protocol::Stat;

template <typename Number, typename Member>
Number number(const covey_stat* stat, Member Stat::* member) {
  return stat != nullptr ? static_cast<Number>(unwrap(stat)->*member) : 0;
}

}  // namespace

covey_status covey_result_status(const covey_result* result) {
  return result != nullptr ? covey::raw(unwrap(result)->status) : COVEY_PENDING;
}

const char* covey_result_message(const covey_result* result) {
  return c_string(field(unwrap(result), &Reply::detail));
}

const char* covey_result_path(const covey_result* result) {
  return c_string(field(unwrap(result), &Reply::path));
}

const char* covey_result_data(const covey_result* result, size_t* out_size) {
  const bool has_data = result != nullptr && unwrap(result)->data;
  return c_string(has_data ? &*unwrap(result)->data : nullptr, out_size);
}

const covey_stat* covey_result_stat(const covey_result* result) {
  return capi::wrap<covey_stat>(field(unwrap(result), &Reply::stat));
}

const covey_acl* covey_result_acl(const covey_result* result) {
  return capi::wrap<covey_acl>(field(unwrap(result), &Reply::acl));
}

int64_t covey_result_count(const covey_result* result) {
  return result != nullptr ? unwrap(result)->count : 0;
}

size_t covey_result_name_count(const covey_result* result) {
  return capi::size_of(field(unwrap(result), &Reply::names));
}

const char* covey_result_name(const covey_result* result, size_t index) {
  return c_string(element(field(unwrap(result), &Reply::names), index));
}

size_t covey_result_part_count(const covey_result* result) {
  return capi::size_of(field(unwrap(result), &Reply::results));
}

const covey_result* covey_result_part(const covey_result* result, size_t index) {
  return capi::wrap<covey_result>(element(field(unwrap(result), &Reply::results), index));
}

int64_t covey_result_failed_part(const covey_result* result) {
  if (result == nullptr || unwrap(result)->ok()) {
    return -1;
  }
  const auto& parts = unwrap(result)->results;
  const auto failed = std::ranges::find(parts, unwrap(result)->status, &Reply::status);
  return failed != parts.end() ? failed - parts.begin() : -1;
}

int64_t covey_stat_czxid(const covey_stat* stat) {
  return number<int64_t>(stat, &Stat::czxid);
}

int64_t covey_stat_mzxid(const covey_stat* stat) {
  return number<int64_t>(stat, &Stat::mzxid);
}

int64_t covey_stat_pzxid(const covey_stat* stat) {
  return number<int64_t>(stat, &Stat::pzxid);
}

int64_t covey_stat_ctime(const covey_stat* stat) {
  return number<int64_t>(stat, &Stat::ctime);
}

int64_t covey_stat_mtime(const covey_stat* stat) {
  return number<int64_t>(stat, &Stat::mtime);
}

int32_t covey_stat_version(const covey_stat* stat) {
  return number<int32_t>(stat, &Stat::version);
}

int32_t covey_stat_cversion(const covey_stat* stat) {
  return number<int32_t>(stat, &Stat::cversion);
}

int32_t covey_stat_aversion(const covey_stat* stat) {
  return number<int32_t>(stat, &Stat::aversion);
}

int64_t covey_stat_ephemeral_owner(const covey_stat* stat) {
  return number<int64_t>(stat, &Stat::ephemeral_owner);
}

int32_t covey_stat_data_length(const covey_stat* stat) {
  return number<int32_t>(stat, &Stat::data_length);
}

int32_t covey_stat_num_children(const covey_stat* stat) {
  return number<int32_t>(stat, &Stat::num_children);
}

covey_status covey_acl_create(covey_acl** out_acl) {
  return capi::produce(out_acl, [] { return reinterpret_cast<covey_acl*>(new std::vector<Acl>); });
}

covey_status covey_acl_add(covey_acl* acl, int32_t permissions, const char* scheme,
                           size_t scheme_size, const char* id, size_t id_size) {
  return capi::guarded([&] {
    capi::allow_flags(permissions, COVEY_PERMIT_ALL);
    capi::required(unwrap(acl))
        .push_back({static_cast<std::uint32_t>(permissions),
                    std::string(capi::view_of(scheme, scheme_size)),
                    std::string(capi::view_of(id, id_size))});
  });
}

size_t covey_acl_count(const covey_acl* acl) {
  return capi::size_of(unwrap(acl));
}

int32_t covey_acl_permissions(const covey_acl* acl, size_t index) {
  const Acl* entry = element(unwrap(acl), index);
  return entry != nullptr ? static_cast<int32_t>(entry->permissions) : 0;
}

const char* covey_acl_scheme(const covey_acl* acl, size_t index, size_t* out_size) {
  return c_string(field(element(unwrap(acl), index), &Acl::scheme), out_size);
}

const char* covey_acl_id(const covey_acl* acl, size_t index, size_t* out_size) {
  return c_string(field(element(unwrap(acl), index), &Acl::id), out_size);
}

void covey_acl_release(covey_acl* acl) {
  delete unwrap(acl);
}
