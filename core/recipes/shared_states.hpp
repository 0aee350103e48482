#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <typeindex>
#include <utility>

namespace covey::recipes {

// Holds one object for each type and path. Objects that nobody uses are dropped once there are
// many, so they may hold only hints between uses.
class SharedStates {
 public:
  template <typename State>
  std::shared_ptr<State> get(std::string_view path) {
    if (states_.size() >= sweep_at_) {
      std::erase_if(states_, [](const auto& entry) { return entry.second.use_count() == 1; });
      sweep_at_ = 2 * states_.size() + kUnusedStates;
    }
    std::shared_ptr<void>& state = states_[{std::string(path), typeid(State)}];
    if (!state) {
      state = std::make_shared<State>();
    }
    return std::static_pointer_cast<State>(state);
  }

 private:
  static constexpr std::size_t kUnusedStates = 256;

  std::map<std::pair<std::string, std::type_index>, std::shared_ptr<void>> states_;
  std::size_t sweep_at_ = kUnusedStates;
};

}  // namespace covey::recipes
