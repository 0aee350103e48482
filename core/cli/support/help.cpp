#include "core/cli/support/help.hpp"

namespace covey::cli {
namespace {

using Kind = Argument::Kind;

bool is_named(const Argument& argument) {
  return argument.kind == Kind::option || argument.kind == Kind::flag;
}

std::string entry(std::string_view name, std::string_view help, std::size_t width) {
  return text("  {:{}}  {}\n", name, width, help);
}

std::string listing(std::string_view title, std::span<const Command> commands) {
  std::string lines;
  for (const Command& command : commands) {
    lines += entry(command.name, command.summary, 8);
  }
  return lines.empty() ? lines : text("\n{}:\n{}", title, lines);
}

std::string listing(std::string_view title, std::span<const Argument> arguments) {
  std::vector<std::pair<std::string, std::string>> rows;
  std::size_t width = 0;
  for (const Argument& argument : arguments) {
    if (argument.help.empty()) {
      continue;
    }
    std::string name = text("{} {}", argument.names, argument.value_name);
    if (const std::size_t comma = name.find(','); comma != std::string::npos) {
      name = text("{}, {}", name.substr(0, comma), name.substr(name.rfind(',') + 1));
    }
    const std::string& fallback = argument.target.shown_default;
    rows.emplace_back(trimmed(name),
                      argument.help + (fallback.empty() ? "" : text(" (default {})", fallback)));
    width = std::max(width, rows.back().first.size());
  }
  std::string lines;
  for (const auto& [name, help] : rows) {
    lines += entry(name, help, width);
  }
  return lines.empty() ? lines : text("\n{}:\n{}", title, lines);
}

std::string usage(const Command& command, std::string_view invocation) {
  std::string line(invocation);
  if (!command.subcommands.empty()) {
    line += command.run ? " [COMMAND]" : " COMMAND";
  }
  line += " [OPTIONS]";
  for (const Argument& argument : command.arguments) {
    if (!is_named(argument)) {
      const std::string name = argument.names + (argument.target.repeats ? "..." : "");
      line += argument.kind == Kind::tail ? " -- " : " ";
      line += argument.kind == Kind::optional ? text("[{}]", name) : name;
    }
  }
  return line;
}

}  // namespace

std::string overview(std::span<const Section> sections) {
  std::string page =
      "Covey: a coordination service that ZooKeeper's clients can use unchanged.\n\n"
      "Usage: covey COMMAND [OPTIONS] [ARGUMENTS]\n";
  for (const Section& section : sections) {
    page += listing(section.title, section.commands);
  }
  return page +
         "\n`covey COMMAND --help` explains one command. `covey --version` prints the version.\n"
         "Name the servers with --servers or COVEY_SERVERS; the default is localhost:2181.\n";
}

std::string help_for(const Command& command, std::string_view invocation) {
  std::string page = text("{}\n\nUsage: {}\n", command.summary, usage(command, invocation)) +
                     listing("Commands", command.subcommands) +
                     listing("Arguments", command.arguments);
  if (!command.notes.empty()) {
    page += text("\n{}\n", command.notes);
  }
  page += command.examples.empty() ? "" : "\nExamples:\n";
  for (const std::string& example : command.examples) {
    page += text("  {}\n", example);
  }
  return page + listing("Connection", command.connection);
}

}  // namespace covey::cli
