#include "core/recipes/picker.hpp"

#include <algorithm>

#include "core/base/hash.hpp"
#include "core/recipes/json.hpp"

namespace covey::recipes {
namespace {

// This keeps the sum of the weights finite.
constexpr double kMaxWeight = 1e15;

// Spring Cloud's load balancer reads the same key.
double weight_of(const Instance& instance) {
  const auto found = instance.meta.find("weight");
  const double weight = found != instance.meta.end() ? json_number(found->second).value_or(1) : 1;
  return std::clamp(weight, 0.0, kMaxWeight);
}

}  // namespace

void Picker::mark_down(std::string_view id, Instant until) {
  down_until_.insert_or_assign(std::string(id), until);
  view_changed();
}

const Instance* Picker::pick(const View& view, Strategy strategy, std::string_view key,
                             Instant now) {
  if (now >= valid_until_) {
    list_candidates(view, now);
  }
  if (candidates_.empty()) {
    return nullptr;
  }
  const Candidate* chosen = nullptr;
  switch (strategy) {
    case Strategy::in_turn: chosen = next_in_turn(); break;
    case Strategy::random: chosen = at_random(); break;
    case Strategy::weighted: chosen = by_weight(); break;
    case Strategy::by_key: chosen = by_key(key); break;
  }
  return chosen != nullptr ? &chosen->entry->instance.value() : nullptr;
}

void Picker::list_candidates(const View& view, Instant now) {
  std::erase_if(down_until_, [now](const auto& mark) { return mark.second <= now; });
  valid_until_ = kNever;
  for (const auto& [id, until] : down_until_) {
    valid_until_ = std::min(valid_until_, until);
  }
  candidates_.clear();
  double total_weight = 0;
  for (const auto& [path, entry] : view.entries) {
    if (entry->instance && !down_until_.contains(entry->instance->id)) {
      total_weight += weight_of(*entry->instance);
      candidates_.push_back({entry, total_weight});
    }
  }
}

// The position is a path and not an index, so no instance loses its turn when others come and go.
// The first turn is random, so processes that start together do not all call the same instance.
const Picker::Candidate* Picker::next_in_turn() {
  const auto later = std::ranges::upper_bound(
      candidates_, last_in_turn_, {},
      [](const Candidate& candidate) -> const std::string& { return candidate.entry->path; });
  const Candidate* next = later != candidates_.end() ? &*later : &candidates_.front();
  if (last_in_turn_.empty()) {
    next = at_random();
  }
  last_in_turn_ = next->entry->path;
  return next;
}

const Picker::Candidate* Picker::at_random() {
  return &candidates_[random_() % candidates_.size()];
}

const Picker::Candidate* Picker::by_weight() {
  const double total = candidates_.back().cumulative_weight;
  const double point = std::uniform_real_distribution<double>(0, total)(random_);
  const auto found =
      std::ranges::upper_bound(candidates_, point, {}, &Candidate::cumulative_weight);
  return found != candidates_.end() ? &*found : nullptr;
}

// This is rendezvous hashing. Processes of different releases must agree, so it must never change.
const Picker::Candidate* Picker::by_key(std::string_view key) const {
  const std::uint64_t seed = hash_bytes(key);
  const Candidate* best = nullptr;
  std::uint64_t best_score = 0;
  for (const Candidate& candidate : candidates_) {
    const std::uint64_t score = hash_bytes(candidate.entry->instance.value().id, seed);
    if (score >= best_score) {
      best = &candidate;
      best_score = score;
    }
  }
  return best;
}

}  // namespace covey::recipes
