#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>

#include "core/base/bytes.hpp"
#include "core/base/ids.hpp"

namespace covey::server {

// Encoded writes that wait for the link to the leader. Each session's writes stay in order, and the
// sessions share the link's bytes equally, as in weighted fair queueing. A small write therefore
// passes the large writes of other sessions.
class FairQueue {
 public:
  [[nodiscard]] bool empty() const { return by_finish_.empty(); }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] BytesView front() const { return by_finish_.begin()->second.second; }

  void push(SessionId session, Bytes write) {
    std::uint64_t& finish = last_finish_[session];
    finish = std::max(finish, virtual_time_) + write.size();
    bytes_ += write.size();
    by_finish_.emplace(finish, std::pair(session, std::move(write)));
  }

  Bytes pop() {
    auto first = by_finish_.extract(by_finish_.begin());
    auto& [session, write] = first.mapped();
    bytes_ -= write.size();
    virtual_time_ += (write.size() / last_finish_.size()) + 1;
    if (last_finish_.at(session) == first.key()) {
      last_finish_.erase(session);
    }
    return std::move(write);
  }

 private:
  // The virtual time is how many bytes a session would have sent, had it always had its share. A
  // write's finish is the virtual time at which it would have been sent.
  std::uint64_t virtual_time_ = 0;
  std::multimap<std::uint64_t, std::pair<SessionId, Bytes>> by_finish_;
  boost::unordered_flat_map<SessionId, std::uint64_t> last_finish_;
  std::size_t bytes_ = 0;
};

}  // namespace covey::server
