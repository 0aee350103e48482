#include "core/recipes/recipes.hpp"

#include <utility>

#include "core/recipes/job.hpp"

namespace covey::recipes {

Recipes::Recipes(client::Client& client, Options options)
    : jobs_(std::make_unique<Jobs>(client, options)) {}

Recipes::~Recipes() = default;

void Recipes::close(RecipeId recipe, OnOutcome done) {
  if (const auto found = jobs_->find<Job>(recipe)) {
    found->close(std::move(done));
  } else {
    jobs_->report_later(std::move(done), {});
  }
}

std::size_t Recipes::open_count() const {
  return jobs_->size();
}

}  // namespace covey::recipes
