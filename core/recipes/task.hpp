#pragma once

#include <coroutine>
#include <utility>

namespace covey::recipes {

namespace task_detail {

template <typename Value>
struct Result {
  Value value{};

  void return_value(Value result) { value = std::move(result); }
  Value take() { return std::move(value); }
};

template <>
struct Result<void> {
  void return_void() {}
  void take() {}
};

}  // namespace task_detail

// A coroutine that starts when it is awaited. The Task object owns the coroutine's frame.
//
// GCC 12.2 miscompiles a co_await inside a condition, or beside a braced temporary that has a
// destructor. So each co_await here is a statement or an initialiser of its own.
template <typename Value = void>
class [[nodiscard]] Task {
 public:
  struct Promise;
  using promise_type = Promise;
  using Handle = std::coroutine_handle<Promise>;

  struct ResumeCaller : std::suspend_always {
    std::coroutine_handle<> await_suspend(Handle done) noexcept { return done.promise().caller; }
  };

  struct Promise : task_detail::Result<Value> {
    std::coroutine_handle<> caller = std::noop_coroutine();

    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    ResumeCaller final_suspend() noexcept { return {}; }
    // Recipes return their failures, so an exception is a bug. It propagates out of the driver's
    // turn.
    void unhandled_exception() { throw; }
  };

  Task() = default;
  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Task& operator=(Task&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Task() {
    if (handle_) {
      handle_.destroy();
    }
  }

  // The outermost task is resumed through this handle, because nothing awaits it.
  [[nodiscard]] std::coroutine_handle<> handle() const { return handle_; }

  bool await_ready() const noexcept { return handle_.done(); }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) noexcept {
    handle_.promise().caller = caller;
    return handle_;
  }
  Value await_resume() { return handle_.promise().take(); }

 private:
  explicit Task(Handle handle) : handle_(handle) {}

  Handle handle_;
};

}  // namespace covey::recipes
