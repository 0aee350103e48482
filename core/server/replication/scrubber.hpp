#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "core/server/context.hpp"
#include "core/storage/scrubber.hpp"

namespace covey::server {

// Verifies the files in the background, so that damage is found while the tree in memory can still
// replace them. It reads slowly, and rests for much longer than it reads.
class Scrubber {
 public:
  using OnDamage = std::function<void(const storage::DamagedFile&)>;

  Scrubber(Context& context, OnDamage on_damage)
      : context_(context), on_damage_(std::move(on_damage)) {}

  // The log is durable and committed up to `through`, in segments up to `sequence`.
  void end_turn(Zxid through, std::uint64_t sequence);
  // Call this while the files are being replaced. It discards the present pass.
  void abandon();

 private:
  void step_done(const storage::Scrubber& pass, bool has_more);

  Context& context_;
  OnDamage on_damage_;
  std::shared_ptr<storage::Scrubber> pass_;
  Duration rest_{};  // The pause after the present pass. Each step lengthens it.
  Instant next_step_ = context_.now + context_.options.scrub_interval;
};

}  // namespace covey::server
