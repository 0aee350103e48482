#include "core/cli/support/table.hpp"

#include <algorithm>

#include "core/base/characters.hpp"
#include "core/cli/support/output.hpp"

namespace covey::cli {
namespace {

std::size_t width_of(std::string_view cell) {
  std::size_t width = 0;
  for_each_character(cell, [&width](char32_t, std::string_view) { ++width; });
  return width;
}

}  // namespace

Table::Table(std::vector<std::string> titles) {
  for (std::string& title : titles) {
    columns_.push_back({.to_the_right = title.starts_with('>')});
    title.erase(0, columns_.back().to_the_right ? 1 : 0);
  }
  if (!std::ranges::all_of(titles, &std::string::empty)) {
    add(std::move(titles));
  }
}

void Table::add(std::vector<std::string> cells) {
  cells.resize(columns_.size());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    cells[i] = one_line(cells[i]);
    columns_[i].width = std::max(columns_[i].width, width_of(cells[i]));
  }
  rows_.push_back(std::move(cells));
}

std::string Table::str() const {
  std::string lines;
  for (const auto& cells : rows_) {
    std::string line;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string padding(columns_[i].width - width_of(cells[i]), ' ');
      line += columns_[i].to_the_right ? padding + cells[i] : cells[i] + padding;
      line += "  ";
    }
    lines.append(line, 0, line.find_last_not_of(' ') + 1) += '\n';
  }
  return lines;
}

}  // namespace covey::cli
