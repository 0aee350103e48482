#include "core/cli/support/input.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <iostream>

#include "core/base/limits.hpp"
#include "core/base/parse.hpp"
#include "core/base/text.hpp"
#include "core/cli/support/exit.hpp"
#include "core/cli/support/output.hpp"
#include "core/os/descriptor.hpp"

namespace covey::cli {

std::optional<std::string> from_environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no thread changes it.
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

Bytes read_input(const std::string& file, std::size_t limit) {
  const std::string name = file == "-" ? "standard input" : printable(file);
  const os::Descriptor source(file == "-" ? dup(STDIN_FILENO)
                                          : open(file.c_str(), O_RDONLY | O_CLOEXEC));
  Bytes content;
  std::array<char, 64 * kKiB> block{};
  while (content.size() <= limit) {
    const ssize_t size = source ? read(source.get(), block.data(), block.size()) : -1;
    if (size < 0) {
      os::throw_last_error(text("cannot read {}", name));
    }
    if (size == 0) {
      return content;
    }
    content.append(block.data(), static_cast<std::size_t>(size));
  }
  throw Failure(ExitCode::failed, text("{} is too large: it has over {}", name, size_text(limit)));
}

void confirm(std::string_view action, bool assume_yes) {
  if (assume_yes) {
    return;
  }
  if (isatty(STDIN_FILENO) == 0 || isatty(STDERR_FILENO) == 0) {
    throw Failure(ExitCode::usage,
                  text("{}? There is no terminal to ask at, so add --yes to go ahead.", action));
  }
  flush_output();
  std::cerr << one_line(action) << "? [y/N] ";
  std::string line;
  std::getline(std::cin, line);
  if (const std::string answer = lower_case(trimmed(line)); answer != "y" && answer != "yes") {
    throw Failure(ExitCode::failed, "nothing was changed");
  }
}

}  // namespace covey::cli
