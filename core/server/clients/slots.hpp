#pragma once

#include <boost/container/deque.hpp>
#include <boost/container/options.hpp>
#include <cstdint>
#include <memory>

namespace covey::server {

// Owns objects, and names each by a number that takes half the memory of a pointer and is the same
// in every run. An object never moves. The number of a removed object is used again.
template <typename Id, typename Value>
class Slots {
 public:
  // Adds a value-initialised object.
  Id add() {
    if (free_.empty()) {
      free_.push_back(static_cast<Id>(slots_.size()));
      slots_.emplace_back();
    }
    const Id id = free_.back();
    free_.pop_back();
    slots_[static_cast<std::size_t>(id)] = std::make_unique<Value>();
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
  // Small blocks would lie among the objects, and keep their pages in use after they have gone.
  using LargeBlocks = boost::container::deque_options_t<boost::container::block_size<4096>>;

  boost::container::deque<std::unique_ptr<Value>, void, LargeBlocks> slots_;
  boost::container::deque<Id, void, LargeBlocks> free_;
};

}  // namespace covey::server
