#include "core/cli/commands/commands.hpp"
#include "core/cli/support/load_plan.hpp"

namespace covey::cli {

Command diff_command() {
  const auto given = std::make_shared<LoadArguments>();
  const auto run = [given] {
    const LoadPlan plan(*given);
    plan.print();
    flush_output();
    if (!plan.steps().empty()) {
      throw Failure(ExitCode::conflict);
    }
  };
  return {
      .name = "diff",
      .summary = "Show what loading a dump would change",
      .arguments = load_arguments(*given),
      .connection = connection_arguments(given->connection),
      .notes = "The exit status is 0 if the branch equals the dump, and 4 if it differs.",
      .examples = {"covey diff config.jsonl --data",
                   "covey dump /staging | covey diff - /production"},
      .run = run,
  };
}

}  // namespace covey::cli
