#pragma once

#include <span>
#include <string_view>

namespace covey::admin {

struct PageFile {
  std::string_view name;
  std::string_view content;
};

// Returns the files of page/, which CMake compiles into the program.
std::span<const PageFile> page_files();

}  // namespace covey::admin
