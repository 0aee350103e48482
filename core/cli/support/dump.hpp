#pragma once

#include "core/tree/state.hpp"

namespace covey::cli {

// Prints nodes and transactions, a line for each. It never prints a session's password or the hash
// in a digest ACL.
struct DumpPrinter {
  bool as_json = false;
  bool with_data = false;  // By default only the size is shown, because data may be secret.

  void print_tree(const tree::Tree& tree) const;
  void print_transaction(const tree::Transaction& transaction) const;
};

}  // namespace covey::cli
