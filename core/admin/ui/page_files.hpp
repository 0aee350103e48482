#pragma once

#include <span>
#include <string_view>

namespace covey::admin {

struct PageFile {
  std::string_view name;
  std::string_view content;
};

// The files of page/, which CMake builds in.
std::span<const PageFile> page_files();

}  // namespace covey::admin
