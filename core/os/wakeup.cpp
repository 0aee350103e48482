#include "core/os/wakeup.hpp"

#include <sys/eventfd.h>

namespace covey::os {

Wakeup::Wakeup() : descriptor_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!descriptor_) {
    throw_last_error("cannot make an eventfd");
  }
}

void Wakeup::notify() const {
  eventfd_write(descriptor(), 1);
}

void Wakeup::clear() const {
  eventfd_t notifications = 0;
  eventfd_read(descriptor(), &notifications);
}

}  // namespace covey::os
