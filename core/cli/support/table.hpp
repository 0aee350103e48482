#pragma once

#include <string>
#include <vector>

namespace covey::cli {

// Aligned columns. Cells may hold any bytes.
class Table {
 public:
  // A title that starts with '>' aligns its column to the right. If all the titles are otherwise
  // empty, there is no line for them.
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
