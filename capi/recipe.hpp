#pragma once

#include <memory>
#include <utility>

#include "capi/client_context.hpp"

namespace covey::capi {

// A running recipe. Its members are guarded by the session's lock.
struct Recipe {
  virtual ~Recipe() = default;

  // Stops it, during a turn. `request`, if there is one, completes when its nodes are gone.
  virtual void close(Core* core, Request* request);
  // The same from outside a turn, without waiting.
  void abandon();

  std::shared_ptr<ClientContext> context;
  recipes::RecipeId id{};
  std::int64_t token = 0;
  std::string node;
};

struct Hold : Recipe {
  void close(Core* core, Request* request) override;
  // Ok, or why it is not held.
  [[nodiscard]] Outcome check(Core* core) const;

  Waiters awaiting_loss;
  bool released = false;
};

template <>
struct HandleTraits<covey_hold> {
  using Type = Hold;
};

// Starts a request that yields a Product. `launch(recipes, start, product)` returns its id.
template <typename RecipeType, typename Launch>
void start_recipe(covey_client* client, std::int64_t timeout_ms, const RequestTarget& target,
                  Launch launch) {
  require(target.out != nullptr, "without the request, what it yields cannot be taken");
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

// The body of covey_request_take_*.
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
    require(recipe != nullptr, "the request has no such thing to take");
    out = publish<Opaque>(std::move(recipe));
    return COVEY_OK;
  });
}

// The body of a request that closes a recipe.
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

// Completes the request with a recipe's outcome.
recipes::OnOutcome outcome_to(Request& request);

}  // namespace covey::capi
