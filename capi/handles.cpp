#include "capi/handles.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <mutex>

#include "core/os/process.hpp"

namespace covey::capi {
namespace {

struct Slot {
  const std::type_info* type;
  std::shared_ptr<void> object;
};

struct Table {
  std::mutex mutex;
  boost::unordered_flat_map<std::uintptr_t, Slot> slots;
  std::uintptr_t last = 0;
  // Handles up to this number belong to a parent process. Their objects are never destroyed,
  // because their threads are gone and their locks may be held.
  std::uintptr_t last_inherited = 0;

  auto locate(const std::type_info& type, const void* handle) {
    const auto number = reinterpret_cast<std::uintptr_t>(handle);
    const auto found = number > last_inherited ? slots.find(number) : slots.end();
    return found != slots.end() && *found->second.type == type ? found : slots.end();
  }
};

// The table is never destroyed, because other threads may still make calls while the process exits.
Table& table() {
  static auto* const instance = new Table;
  return *instance;
}

void enter_child() {
  table().last_inherited = table().last;
  table().mutex.unlock();
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): converting a lambda cannot throw.
const bool kHandlesForks =
    os::on_fork([] { table().mutex.lock(); }, [] { table().mutex.unlock(); }, enter_child);

}  // namespace

void* add_handle(const std::type_info& type, std::shared_ptr<void> object) {
  const std::scoped_lock lock(table().mutex);
  table().slots.emplace(++table().last, Slot{&type, std::move(object)});
  return reinterpret_cast<void*>(table().last);  // NOLINT(performance-no-int-to-ptr)
}

std::shared_ptr<void> find_handle(const std::type_info& type, const void* handle) {
  const std::scoped_lock lock(table().mutex);
  const auto found = table().locate(type, handle);
  return found != table().slots.end() ? found->second.object : nullptr;
}

std::shared_ptr<void> remove_handle(const std::type_info& type, const void* handle) {
  const std::scoped_lock lock(table().mutex);
  const auto found = table().locate(type, handle);
  if (found == table().slots.end()) {
    return nullptr;
  }
  std::shared_ptr<void> object = std::move(found->second.object);
  table().slots.erase(found);
  return object;
}

void throw_invalid_handle(const void* handle) {
  require(handle != nullptr, "a handle is NULL");
  const bool inherited = reinterpret_cast<std::uintptr_t>(handle) <= table().last_inherited;
  const covey_status status = inherited ? COVEY_FORKED : COVEY_CLOSED;
  throw ApiError(status, covey_status_meaning(status));
}

}  // namespace covey::capi
