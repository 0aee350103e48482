#pragma once

#include <boost/core/noncopyable.hpp>
#include <cstddef>

namespace covey::server {

// One connection's part of a server-wide total. The destructor gives back whatever is left of it.
class Reservation : boost::noncopyable {
 public:
  explicit Reservation(std::size_t& total) : total_(total) {}
  ~Reservation() { total_ -= amount_; }

  [[nodiscard]] std::size_t amount() const { return amount_; }
  void resize(std::size_t amount) {
    total_ += amount - amount_;
    amount_ = amount;
  }

 private:
  std::size_t& total_;
  std::size_t amount_ = 0;
};

}  // namespace covey::server
