#pragma once

#include "core/os/descriptor.hpp"

namespace covey::os {

// A descriptor that is readable from notify() until clear(). Any thread may call either.
class Wakeup {
 public:
  Wakeup();

  [[nodiscard]] int descriptor() const { return descriptor_.get(); }
  void notify() const;
  void clear() const;

 private:
  Descriptor descriptor_;
};

}  // namespace covey::os
