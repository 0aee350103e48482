#pragma once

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
  // Stops the recipe from outside a turn, without waiting.
  void abandon();

  std::shared_ptr<ClientContext> context;
  recipes::RecipeId id{};
  std::int64_t token = 0;
  std::string node;
};

struct Hold : Recipe {
  void close(Core* core, Request* request) override;
  // Returns ok, or the reason why the hold is not held.
  [[nodiscard]] Outcome check(Core* core) const;

  Waiters awaiting_loss;
  bool released = false;
};

template <>
struct HandleTraits<covey_hold> {
  using Type = Hold;
};

// Starts a request that yields a RecipeType. `launch(recipes, start, recipe)` starts the core's
// recipe and returns its id.
template <typename RecipeType, typename Launch>
void start_recipe(covey_client* client, std::int64_t timeout_ms, const RequestTarget& target,
                  Launch launch) {
  require(target.out != nullptr,
          "out_request is NULL, but it is needed to take what the request yields");
  const auto recipe = std::make_shared<RecipeType>();
  recipe->context = use(client);
  recipe->context->start(Request::Kind::wait, target, [&](Core& core, Request& request) {
    const auto started = [recipe, finish = recipe->context->completion_for(request)](
                             const recipes::StartResult& outcome) {
      recipe->token = outcome.token;
      recipe->node = outcome.node;
      finish({{outcome.status, outcome.detail}, outcome.node});
    };
    request.recipe = recipe;
    recipe->id =
        launch(core.recipes, recipes::StartOptions{timeout_of(timeout_ms), started}, recipe);
    request.cancel = [id = recipe->id](Core& later) { later.recipes.close(id); };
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
      recipe = std::dynamic_pointer_cast<typename HandleTraits<Opaque>::Type>(request->recipe);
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

// Implements a function that starts a request to close a recipe.
template <typename Opaque>
covey_status close_recipe(Opaque* handle, covey_queue* queue, std::int64_t tag,
                          covey_request** out_request) noexcept {
  return guarded([&] {
    const RequestTarget target(queue, tag, out_request);
    const auto recipe = use(handle);
    recipe->context->start_even_if_stopped(
        Request::Kind::end, target,
        [&](Core* core, Request& request) { recipe->close(core, &request); });
  });
}

// Returns a callback that completes the request with a recipe's outcome.
recipes::OnOutcome outcome_to(Request& request);

}  // namespace covey::capi
