#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/time.hpp"
#include "core/recipes/view.hpp"

namespace covey::recipes {

// These numbers are part of the C ABI, which describes each strategy.
enum class Strategy : std::uint8_t { in_turn = 0, random = 1, weighted = 2, by_key = 3 };

// Chooses among the instances of a service's view.
class Picker {
 public:
  explicit Picker(std::uint64_t seed) : random_(seed) {}

  // Call this whenever the view's entries change.
  void view_changed() { valid_until_ = Instant::min(); }
  // Makes pick() skip the instance until this time.
  void mark_down(std::string_view id, Instant until);
  // Returns null if no instance is left. The pointer is valid until the next pick().
  const Instance* pick(const View& view, Strategy strategy, std::string_view key, Instant now);

 private:
  struct Candidate {
    std::shared_ptr<const ViewEntry> entry;
    double cumulative_weight;  // The sum of this candidate's weight and the earlier ones'.
  };

  void list_candidates(const View& view, Instant now);
  const Candidate* next_in_turn();
  const Candidate* at_random();
  const Candidate* by_weight();
  [[nodiscard]] const Candidate* by_key(std::string_view key) const;

  std::mt19937_64 random_;
  std::map<std::string, Instant, std::less<>> down_until_;
  std::vector<Candidate> candidates_;  // They are sorted by path.
  Instant valid_until_ = Instant::min();
  std::string last_in_turn_;
};

}  // namespace covey::recipes
