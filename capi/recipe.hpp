#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "capi/client_context.hpp"

namespace covey::capi {

// The object behind a recipe's handle. The client's lock guards its members.
struct Recipe {
  virtual ~Recipe() = default;

  // Stops the recipe, during a turn. `request` may be null, and completes when the nodes are
  // deleted.
  virtual void close(Core* core, Request* request);
  // Stops a recipe that was never taken from its request, during a turn.
  virtual void discard(Core* core) { close(core, nullptr); }
  // Stops the recipe from outside a turn, without waiting.
  void abandon();

  std::shared_ptr<ClientContext> context;
  recipes::RecipeId id{};
  std::int64_t token = 0;
  std::string node;
};

struct Hold : Recipe {
  void update(const Outcome& loss) { context->finish_all(awaiting_loss, loss); }
  void await_loss(Core* core, Request& request);
  void close(Core* core, Request* request) override;
  // Returns ok, or the reason why the hold is not held.
  [[nodiscard]] Outcome check(Core* core) const;

  Waiters awaiting_loss;
  bool released = false;
};

template <>
struct ObjectOf<covey_hold> : std::type_identity<Hold> {};

inline client::Reply reply_of(const recipes::StartResult& result) {
  client::Reply reply{{result.status, result.detail}, result.node, result.data};
  reply.count = result.count;
  return reply;
}

// Starts a request that yields `recipe`. `method` is the member of recipes::Recipes that starts
// the recipe, and `arguments` are the ones before its StartOptions. If RecipeType has an update(),
// that receives the calls to the method's listener.
template <typename RecipeType>
void start_recipe_as(const std::shared_ptr<RecipeType>& recipe, covey_client* client,
                     std::int64_t timeout_ms, const RequestTarget& target, auto method,
                     const auto&... arguments) {
  require(target.out != nullptr,
          "out_request is NULL, but it is needed to take what the request yields");
  recipe->context = use(client);
  recipe->context->start(Request::Kind::wait, target, [&](Core& core, Request& request) {
    const auto started = [recipe, finish = recipe->context->completion_for(request)](
                             const recipes::StartResult& outcome) {
      recipe->token = outcome.token;
      recipe->node = outcome.node;
      finish(reply_of(outcome));
    };
    request.recipe = recipe;
    recipes::StartOptions start{timeout_of(timeout_ms), started};
    if constexpr (requires { &RecipeType::update; }) {
      const auto listener = [recipe](const auto& change) { recipe->update(change); };
      recipe->id = (core.recipes.*method)(arguments..., std::move(start), listener);
    } else {
      recipe->id = (core.recipes.*method)(arguments..., std::move(start));
    }
    request.cancel = [id = recipe->id](Core& later) { later.recipes.close(id); };
  });
}

// Works as start_recipe_as() does, with a new RecipeType.
template <typename RecipeType>
void start_recipe(covey_client* client, std::int64_t timeout_ms, const RequestTarget& target,
                  auto method, const auto&... arguments) {
  start_recipe_as(std::make_shared<RecipeType>(), client, timeout_ms, target, method, arguments...);
}

// Starts a request for a recipe that yields no handle. `begin(recipes, done)` runs in a turn, and
// returns the recipe's id.
void start_job(ClientContext& context, Request::Kind kind, const RequestTarget& target,
               auto begin) {
  context.start(kind, target, [&](Core& core, Request& request) {
    const recipes::RecipeId id = begin(core.recipes, context.completion_for(request));
    request.cancel = [id](Core& later) { later.recipes.close(id); };
  });
}

// Implements a covey_request_take_* function.
template <typename Opaque>
covey_status take_recipe(covey_request* handle, Opaque** out_recipe) noexcept {
  return guarded([&]() -> covey_status {
    auto& out = cleared(out_recipe);
    const auto request = use(handle);
    if (!request->done || !request->reply.ok()) {
      return request->done ? raw(request->reply.status) : COVEY_PENDING;
    }
    Shared<Opaque> recipe;
    request->context->with_core([&](Core*) {
      recipe = std::dynamic_pointer_cast<typename ObjectOf<Opaque>::type>(request->recipe);
      if (recipe) {
        request->recipe.reset();
      }
    });
    require(recipe != nullptr,
            "the request yielded nothing of this kind, or it has been taken already");
    out = publish<Opaque>(std::move(recipe));
    return COVEY_OK;
  });
}

// Implements a function that starts a request on a recipe's handle. `begin(recipe, core, request)`
// runs in a turn, and the core is null if the client has stopped.
template <typename Opaque>
covey_status request_on(Opaque* handle, Request::Kind kind, covey_queue* queue, std::int64_t tag,
                        covey_request** out_request, auto begin) noexcept {
  return with_target(queue, tag, out_request, [&](const RequestTarget& target) {
    const auto recipe = use(handle);
    recipe->context->start_even_if_stopped(kind, target, [&](Core* core, Request& request) {
      std::invoke(begin, *recipe, core, request);
    });
  });
}

// Closes a recipe, as the `begin` of request_on().
inline void close_recipe(Recipe& recipe, Core* core, Request& request) {
  recipe.close(core, &request);
}

// Returns a callback that completes the request with a recipe's outcome.
recipes::OnOutcome outcome_to(Request& request);

}  // namespace covey::capi

using covey::recipes::Recipes;
using RequestKind = capi::Request::Kind;
