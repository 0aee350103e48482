#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/entropy.hpp"
#include "core/base/logger.hpp"
#include "core/base/time.hpp"
#include "tests/sim/random.hpp"
#include "tests/sim/world/network.hpp"
#include "tests/sim/world/timeline.hpp"

namespace covey::sim {

// What all the processes of a world share.
struct ProcessContext {
  Timeline& timeline;
  Network& network;
  std::int64_t max_drift_ppm;
  std::int64_t max_slowness;
};

// A simulated program on a machine of its own, with its own clock. It runs in turns, each of which
// handles the events that have arrived since the last.
class Process : public Host {
 public:
  Process(std::string name, ProcessContext context, Random random);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  [[nodiscard]] const std::string& name() const final { return name_; }
  void wake() final;

  [[nodiscard]] virtual bool running() const = 0;
  [[nodiscard]] Instant now() const;
  // Returns how far its clock, which may drift, moves in that much true time.
  [[nodiscard]] Duration on_own_clock(Duration time) const;
  [[nodiscard]] std::uint64_t turns() const { return turns_; }

  // Like SIGSTOP: the clock runs on, and the kernel still accepts connections and bytes.
  void pause();
  void resume();
  [[nodiscard]] bool paused() const { return paused_; }
  // True while it is paused, and until its first turn after that.
  [[nodiscard]] bool frozen() const { return frozen_; }

  // Counts the lines that contain `words`, in all that it has logged across restarts.
  [[nodiscard]] std::uint64_t times_logged(std::string_view words) const;
  [[nodiscard]] bool has_logged(std::string_view words) const { return times_logged(words) > 0; }

 protected:
  virtual void turn() = 0;
  // Every turn must end with this call.
  void turn_ended(Instant next_turn);

  [[nodiscard]] Timeline& timeline() const { return context_.timeline; }
  [[nodiscard]] Network& network() const { return context_.network; }
  Random& random() { return random_; }
  Entropy entropy();
  Logger logger();
  void reset_clock();
  void clear_pause() { paused_ = frozen_ = false; }

 private:
  void set_alarm();

  std::string name_;
  ProcessContext context_;
  Random random_;
  std::string log_;

  Instant clock_origin_;
  std::int64_t clock_rate_ppm_ = 0;

  bool paused_ = false;
  bool frozen_ = false;
  bool turn_scheduled_ = false;
  Instant next_turn_ = kNever;
  Duration alarm_ = Duration::max();
  std::uint64_t turns_ = 0;
  std::uint64_t immediate_turns_ = 0;
};

}  // namespace covey::sim
