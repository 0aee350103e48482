#pragma once

#include <string>
#include <vector>

namespace covey::cli {

// Formats text in aligned columns. A cell may hold any bytes.
class Table {
 public:
  // A title that starts with '>' aligns its column to the right. If every title is empty, the
  // table has no heading.
  explicit Table(std::vector<std::string> titles);

  void add(std::vector<std::string> cells);
  [[nodiscard]] std::string str() const;  // Each line ends with a newline.

 private:
  struct Column {
    bool to_the_right = false;
    std::size_t width = 0;
  };

  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace covey::cli
