#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <utility>

namespace covey::server {

// Owns objects, and names each by a number that takes half the memory of a pointer and is the same
// in every run. An object never moves. The number of a removed object is used again.
template <typename Id, typename Value>
class Slots {
 public:
  Id add(Value value) {
    if (free_.empty()) {
      free_.push_back(static_cast<Id>(slots_.size()));
      slots_.emplace_back();
    }
    const Id id = free_.back();
    free_.pop_back();
    slots_[static_cast<std::size_t>(id)] = std::make_unique<Value>(std::move(value));
    return id;
  }
  void remove(Id id) {
    slots_[static_cast<std::size_t>(id)].reset();
    free_.push_back(id);
  }

  Value& operator[](Id id) const { return *slots_[static_cast<std::size_t>(id)]; }
  // Every id is less than this.
  [[nodiscard]] std::size_t end() const { return slots_.size(); }
  // Returns null for a free slot.
  [[nodiscard]] const Value* at(std::size_t slot) const { return slots_[slot].get(); }

 private:
  std::deque<std::unique_ptr<Value>> slots_;
  std::deque<Id> free_;
};

}  // namespace covey::server
