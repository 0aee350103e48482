// The change feed, and a node's earlier values.

#include "capi/objects.hpp"
#include "capi/recipe.hpp"

namespace covey::capi {

template <>
struct ObjectOf<covey_batch> : std::type_identity<client::Batch> {};
template <>
struct ObjectOf<covey_change> : std::type_identity<client::Change> {};

namespace {

// `begin(recipes, path, done)` starts the recipe.
covey_status read_history(covey_client* client, const char* path, size_t path_size,
                          covey_queue* queue, int64_t tag, covey_request** out_request,
                          auto begin) {
  return with_target(queue, tag, out_request, [&](const RequestTarget& target) {
    const auto where = view_of(path, path_size);
    start_job(*use(client), Request::Kind::wait, target,
              [&](Recipes& recipes, client::Completion done) {
                return begin(recipes, where, std::move(done));
              });
  });
}

const std::vector<client::Batch>* batches_of(const covey_result* result) {
  return field(result != nullptr ? unwrap(result)->history.get() : nullptr,
               &client::History::batches);
}

}  // namespace
}  // namespace covey::capi

covey_status covey_feed_read_state(covey_client* client, const char* path, size_t path_size,
                                   int64_t timeout_ms, covey_queue* queue, int64_t tag,
                                   covey_request** out_request) {
  return capi::read_history(client, path, path_size, queue, tag, out_request,
                            [&](Recipes& recipes, auto where, auto done) {
                              return recipes.read_branch(where, capi::timeout_of(timeout_ms),
                                                         std::move(done));
                            });
}

covey_status covey_feed_read(covey_client* client, const char* path, size_t path_size,
                             int64_t since, int64_t wait_ms, covey_queue* queue, int64_t tag,
                             covey_request** out_request) {
  const covey::recipes::FeedOptions options{static_cast<covey::Zxid>(since),
                                            capi::timeout_of(wait_ms)};
  return capi::read_history(client, path, path_size, queue, tag, out_request,
                            [&](Recipes& recipes, auto where, auto done) {
                              return recipes.read_feed(where, options, std::move(done));
                            });
}

covey_status covey_node_history(covey_client* client, const char* path, size_t path_size,
                                int64_t through, int32_t limit, int64_t timeout_ms,
                                covey_queue* queue, int64_t tag, covey_request** out_request) {
  return capi::read_history(client, path, path_size, queue, tag, out_request,
                            [&](Recipes& recipes, auto where, auto done) {
                              return recipes.read_revisions(
                                  where, static_cast<covey::Zxid>(through), limit,
                                  capi::timeout_of(timeout_ms), std::move(done));
                            });
}

size_t covey_result_batch_count(const covey_result* result) {
  return capi::size_of(capi::batches_of(result));
}

const covey_batch* covey_result_batch(const covey_result* result, size_t index) {
  return capi::wrap<covey_batch>(capi::element(capi::batches_of(result), index));
}

int64_t covey_batch_zxid(const covey_batch* batch) {
  return batch != nullptr ? static_cast<int64_t>(capi::unwrap(batch)->zxid) : 0;
}

int64_t covey_batch_time(const covey_batch* batch) {
  return batch != nullptr ? covey::raw(capi::unwrap(batch)->time) : 0;
}

int64_t covey_batch_session_id(const covey_batch* batch) {
  return batch != nullptr ? static_cast<int64_t>(capi::unwrap(batch)->session) : 0;
}

size_t covey_batch_change_count(const covey_batch* batch) {
  return capi::size_of(capi::field(capi::unwrap(batch), &covey::client::Batch::changes));
}

const covey_change* covey_batch_change(const covey_batch* batch, size_t index) {
  return capi::wrap<covey_change>(
      capi::element(capi::field(capi::unwrap(batch), &covey::client::Batch::changes), index));
}

int32_t covey_change_type(const covey_change* change) {
  return change != nullptr ? covey::raw(capi::unwrap(change)->type) : 0;
}

const char* covey_change_path(const covey_change* change) {
  return capi::c_string(capi::field(capi::unwrap(change), &covey::client::Change::path));
}

const char* covey_change_data(const covey_change* change, size_t* out_size) {
  const bool has_data = change != nullptr && capi::unwrap(change)->data;
  return capi::c_string(has_data ? &*capi::unwrap(change)->data : nullptr, out_size);
}

const covey_stat* covey_change_stat(const covey_change* change) {
  const bool has_stat = change != nullptr && covey_change_type(change) != COVEY_CHANGE_DELETED;
  return capi::wrap<covey_stat>(has_stat ? &capi::unwrap(change)->stat : nullptr);
}
