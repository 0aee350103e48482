#pragma once

#include <coroutine>
#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace covey::admin {

// A coroutine that yields a sequence of values, and runs only inside next(). It may also yield
// another generator, which stands for all that one's values.
template <typename Value>
class Generator {
 public:
  struct promise_type {  // NOLINT(readability-identifier-naming): the language fixes this name.
    Generator get_return_object() { return Generator(*this); }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    [[noreturn]] void unhandled_exception() { throw; }

    std::suspend_always yield_value(Value yielded) {
      value = std::move(yielded);
      return {};
    }
    std::suspend_always yield_value(Generator yielded) {
      inner = std::move(yielded);
      return {};
    }

    std::optional<Value> value;
    Generator inner;
  };

  Generator() = default;

  // A generator is false once next() has returned nothing, or if it has no coroutine.
  explicit operator bool() const { return promise_ != nullptr; }

  // Returns nothing at the end. If the coroutine throws, the generator can only be destroyed.
  std::optional<Value> next() {
    while (promise_) {
      if (auto value = promise_->inner.next()) {
        return value;
      }
      const Handle handle = Handle::from_promise(*promise_);
      handle.resume();
      if (handle.done()) {
        promise_.reset();
      } else if (promise_->value) {
        return std::exchange(promise_->value, std::nullopt);
      }
    }
    return std::nullopt;
  }

 private:
  using Handle = std::coroutine_handle<promise_type>;
  struct Destroy {
    void operator()(promise_type* promise) const { Handle::from_promise(*promise).destroy(); }
  };

  explicit Generator(promise_type& promise) : promise_(&promise) {}

  std::unique_ptr<promise_type, Destroy> promise_;
};

// A response whose length depends on the server's state. Each piece takes a bounded time to make,
// and may be empty. The state may change between any two pieces.
using Listing = Generator<std::string>;

}  // namespace covey::admin
