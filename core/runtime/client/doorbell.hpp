#pragma once

#include "core/runtime/posix.hpp"

namespace covey::runtime {

// A descriptor that is readable from ring() until clear(). Any thread may call either.
class Doorbell {
 public:
  Doorbell();

  [[nodiscard]] int descriptor() const { return descriptor_.get(); }
  void ring() const;
  void clear() const;

 private:
  Descriptor descriptor_;
};

}  // namespace covey::runtime
