#pragma once

#include <stdexcept>
#include <string>

#include "core/client/status.hpp"

namespace covey::cli {

// Scripts rely on these numbers. docs/cli.md lists them.
enum class ExitCode : int {
  ok = 0,
  failed = 1,  // Any failure that has no number of its own.
  usage = 2,
  not_found = 3,
  conflict = 4,  // Something exists already, has another version, or is not empty.
  denied = 5,
  unavailable = 6,  // No server answered in time, and nothing was changed.
  outcome_unknown = 7,
  damaged = 8,    // A file or data directory fails its checks.
  unhealthy = 9,  // The ensemble serves, but not with all its members.

  // `covey lock` leaves the low numbers to its command, as timeout(1) does.
  lock_lost = 123,
  lock_busy = 124,
  lock_failed = 125,
  cannot_run = 126,
  no_such_program = 127,
};

// Ends the program with this status. The message goes to standard error, unless it is empty. An
// AdminFailure is mapped to a status in main.cpp, and any other exception gives ExitCode::failed.
class Failure : public std::runtime_error {
 public:
  explicit Failure(ExitCode status, const std::string& message = {})
      : std::runtime_error(message), status_(status) {}

  [[nodiscard]] ExitCode status() const { return status_; }

 private:
  ExitCode status_;
};

// Throws the Failure that matches the outcome, unless that is ok.
void throw_if_failed(const client::Outcome& outcome);

}  // namespace covey::cli
