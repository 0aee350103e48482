#pragma once

#include <memory>
#include <utility>

#include "core/server/context.hpp"

namespace covey::server {

// Destroys a large object on the bulk lane. Nothing on the loop may still refer to it.
inline void free_off_loop(Context& context, std::shared_ptr<void> object) {
  context.effects.disk_jobs.push_back(
      {.lane = DiskLane::bulk,
       .work = [object = std::move(object)]() mutable { object.reset(); },
       .releases_memory = true});
}

}  // namespace covey::server
