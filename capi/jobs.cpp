// Job queues and counters.

#include "capi/recipe.hpp"
#include "core/recipes/work_queue.hpp"

namespace covey::capi {
namespace {

struct JobHold : Hold {
  void discard(Core* core) override {
    if (core != nullptr) {
      core->recipes.decline_job(id);
    }
  }
};

Duration delay_of(std::int64_t milliseconds) {
  return milliseconds < 0 ? Duration::min() : timeout_of(milliseconds);
}

// Starts a recipe that yields only a result, within the client's call timeout. `begin(recipes,
// start)` returns its id.
void start_short_recipe(covey_client* client, Request::Kind kind, const RequestTarget& target,
                        auto begin) {
  use(client)->start(kind, target, [&](Core& core, Request& request) {
    const auto done = [finish = request.context->completion_for(request)](
                          const recipes::StartResult& result) { finish(reply_of(result)); };
    const auto id = begin(core.recipes, {core.client.options().call_timeout, done});
    request.cancel = [id](Core& later) { later.recipes.close(id); };
  });
}

// Ends a job's hold with `end(recipes)`, which must complete the request.
void end_job(Hold& hold, Core* core, Request& request, Outcome problem, auto end) {
  if (dynamic_cast<JobHold*>(&hold) == nullptr) {
    problem = {Status::bad_arguments, "the hold is not a job's"};
  }
  if (!problem.ok()) {
    hold.context->finish(request, {problem});
    return;
  }
  if (const Outcome held = hold.check(core); held.ok()) {
    end(core->recipes);
  } else {
    hold.context->finish(request, {held});
  }
  hold.close(core, nullptr);
}

}  // namespace
}  // namespace covey::capi

using covey::recipes::StartOptions;

covey_status covey_jobs_put(covey_client* client, const char* path, size_t path_size,
                            const char* data, size_t data_size, int32_t priority, int64_t delay_ms,
                            covey_queue* queue, int64_t tag, covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    const auto where = capi::view_of(path, path_size);
    const auto bytes = capi::view_of(data, data_size);
    capi::start_short_recipe(client, RequestKind::write, target,
                             [&](Recipes& recipes, StartOptions start) {
                               return recipes.put_job(where, bytes, priority,
                                                      capi::delay_of(delay_ms), std::move(start));
                             });
  });
}

covey_status covey_jobs_take(covey_client* client, const char* path, size_t path_size,
                             int64_t timeout_ms, covey_queue* queue, int64_t tag,
                             covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    capi::start_recipe<capi::JobHold>(client, timeout_ms, target, &Recipes::take_job,
                                      capi::view_of(path, path_size));
  });
}

covey_status covey_jobs_size(covey_client* client, const char* path, size_t path_size,
                             covey_queue* queue, int64_t tag, covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    const auto where = capi::view_of(path, path_size);
    capi::start_short_recipe(client, RequestKind::read, target,
                             [&](Recipes& recipes, StartOptions start) {
                               return recipes.queue_size(where, std::move(start));
                             });
  });
}

covey_status covey_job_finish(covey_hold* job, covey_queue* queue, int64_t tag,
                              covey_request** out_request) {
  const auto begin = [](capi::Hold& hold, capi::Core* core, capi::Request& request) {
    capi::end_job(hold, core, request, {}, [&](Recipes& recipes) {
      recipes.finish_job(hold.id, capi::outcome_to(request));
      request.cancel = [finish = capi::outcome_to(request)](capi::Core& later) {
        later.client.defer([finish] {
          finish(
              {capi::Status::outcome_unknown, "the job may still be finished in the background"});
        });
      };
    });
  };
  return capi::request_on(job, RequestKind::write, queue, tag, out_request, begin);
}

covey_status covey_job_retry(covey_hold* job, int64_t delay_ms, covey_queue* queue, int64_t tag,
                             covey_request** out_request) {
  const covey::Duration delay = capi::delay_of(delay_ms);
  const auto begin = [delay](capi::Hold& hold, capi::Core* core, capi::Request& request) {
    capi::end_job(
        hold, core, request, covey::recipes::check_item_delay(delay),
        [&](Recipes& recipes) { recipes.retry_job(hold.id, delay, capi::outcome_to(request)); });
  };
  return capi::request_on(job, RequestKind::write, queue, tag, out_request, begin);
}

covey_status covey_counter_add(covey_client* client, const char* path, size_t path_size,
                               int64_t amount, covey_hold* fence, covey_queue* queue, int64_t tag,
                               covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    const auto where = capi::view_of(path, path_size);
    const auto hold = fence != nullptr ? capi::use(fence) : nullptr;
    capi::require(!hold || hold->context == capi::use(client),
                  "the hold belongs to another client");
    capi::start_short_recipe(
        client, RequestKind::write, target, [&](Recipes& recipes, StartOptions start) {
          return recipes.add_to_counter(where, amount, hold ? hold->id : covey::recipes::RecipeId{},
                                        std::move(start));
        });
  });
}

covey_status covey_counter_get(covey_client* client, const char* path, size_t path_size,
                               covey_queue* queue, int64_t tag, covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    const auto where = capi::view_of(path, path_size);
    capi::start_short_recipe(client, RequestKind::read, target,
                             [&](Recipes& recipes, StartOptions start) {
                               return recipes.read_counter(where, std::move(start));
                             });
  });
}
