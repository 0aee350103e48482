#include "core/os/poller.hpp"

#include <sys/epoll.h>

namespace covey::os {

Poller::Poller() : descriptor_(epoll_create1(EPOLL_CLOEXEC)) {
  if (!descriptor_) {
    throw_last_error("cannot make an epoll set");
  }
}

Poller::~Poller() = default;

bool Poller::add(int socket, std::uint64_t key) {
  epoll_event event{.events = EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, .data = {.u64 = key}};
  if (epoll_ctl(descriptor(), EPOLL_CTL_ADD, socket, &event) != 0) {
    return false;
  }
  reported_.emplace_back();
  return true;
}

void Poller::remove(int socket) {
  if (epoll_ctl(descriptor(), EPOLL_CTL_DEL, socket, nullptr) == 0) {
    reported_.pop_back();
  }
}

std::span<const Poller::Event> Poller::poll() {
  events_.clear();
  const int count = reported_.empty() ? 0
                                      : epoll_wait(descriptor(), reported_.data(),
                                                   static_cast<int>(reported_.size()), 0);
  for (int index = 0; index < count; ++index) {
    const std::uint32_t flags = reported_[index].events;
    events_.push_back({.key = reported_[index].data.u64,
                       .is_readable = (flags & (EPOLLIN | EPOLLHUP | EPOLLERR)) != 0,
                       .is_writable = (flags & (EPOLLOUT | EPOLLHUP | EPOLLERR)) != 0,
                       .has_hung_up = (flags & (EPOLLRDHUP | EPOLLHUP)) != 0});
  }
  return events_;
}

}  // namespace covey::os
