#pragma once

// The steps that make a live branch equal to a dump, for `covey load` and `covey diff`.

#include <cstdint>
#include <string>
#include <vector>

#include "core/cli/support/branch_file.hpp"
#include "core/cli/support/connection.hpp"

namespace covey::cli {

struct LoadArguments : ClientArguments {
  std::string file;
  std::optional<std::string> path;
  bool data = false;
};

std::vector<Argument> load_arguments(LoadArguments& given);

struct LoadStep {
  // A plan has its steps in this order, so that a new ACL cannot forbid the other steps.
  enum class Action : std::uint8_t { create, set, remove, set_acl };

  Action action;
  std::string path;
  const DumpedNode* wanted;    // A removal has none.
  const client::Change* live;  // A creation has none.
};

// Reads the dump and the live branch, and compares them. Ephemeral nodes and their ancestors are
// never removed.
class LoadPlan {
 public:
  explicit LoadPlan(const LoadArguments& given);

  [[nodiscard]] const std::vector<LoadStep>& steps() const { return steps_; }
  [[nodiscard]] std::size_t count(LoadStep::Action action) const;
  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] const BranchFile& dump() const { return dump_; }
  BlockingClient& connection() { return connection_; }
  // Prints a line for each step.
  void print() const;

 private:
  void compare(const std::string& path, const DumpedNode& wanted, const client::Change& live);

  const LoadArguments& given_;
  BranchFile dump_;
  std::string root_;
  BlockingClient connection_;
  std::vector<client::Change> live_;
  std::vector<LoadStep> steps_;
};

}  // namespace covey::cli
