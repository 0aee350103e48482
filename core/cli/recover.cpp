#include <algorithm>
#include <memory>
#include <utility>

#include "core/base/text.hpp"
#include "core/cli/commands.hpp"
#include "core/cli/console_log.hpp"
#include "core/cli/kit/exit.hpp"
#include "core/cli/kit/input.hpp"
#include "core/cli/kit/output.hpp"
#include "core/cli/offline/target.hpp"
#include "core/cli/settings.hpp"
#include "core/config/config.hpp"
#include "core/runtime/posix_disk.hpp"
#include "core/runtime/system.hpp"
#include "core/server/offline.hpp"
#include "core/storage/block.hpp"

namespace covey::cli {
namespace {

struct RecoverArguments {
  config::Source source;
  bool yes = false;
};

std::string holdings(const server::Stored& stored) {
  const tree::State& state = *stored.state;
  if (state.applied() == Zxid{}) {
    return "holds NO data, so the cluster would start empty";
  }
  WallTime newest{};
  state.tree().for_each_node(
      [&newest](const tree::Node& node) { newest = std::max(newest, node.attributes().mtime); });
  const bool is_partial =
      stored.file && stored.file->epochs.rebuilding && !stored.file->epochs.forced;
  return text("holds {} nodes, up to zxid {:#x}; the newest was written at {}{}",
              state.tree().size(), raw(state.applied()), time_text(newest),
              is_partial ? ". It was still being rebuilt, so it may be far behind" : "");
}

void describe(const config::Config& config, const server::Stored& stored) {
  const std::size_t voters = config.options.voters().size();
  print_note(text("Server {} {}.\n", raw(config.options.id), holdings(stored)));
  print_note(text(
      "Recovery makes that the history of the whole cluster:\n"
      "  - Every write after that zxid is lost, even if it was acknowledged, and even if another\n"
      "    server still has it. Recover only the survivor with the highest zxid, and only one.\n"
      "  - The last few writes up to that zxid are kept, even if they were never acknowledged.\n"
      "  - Every session ends, with its ephemeral nodes and locks. This server knows of {}.\n"
      "  - The members become those in this zoo.cfg. Any {} of its {} voters can then serve, if "
      "this\n"
      "    one is among them; the others may be empty.\n"
      "If the lost servers may come back with their data, wait for them instead.\n",
      stored.state->sessions().size(), (voters / 2) + 1, voters));
}

void recover(const RecoverArguments& given) {
  const Logger logger = console_logger(LogLevel::warning, "text");
  const config::Config config = config::load(given.source, logger);
  act_as_owner_of(std::filesystem::absolute(config.data_directory));
  const auto data_disk = runtime::open_disk(config.data_directory);
  const auto own_log_disk = runtime::open_other_disk(config.log_directory, *data_disk);
  storage::Disk& log_disk = own_log_disk ? *own_log_disk : *data_disk;

  server::Stored stored;
  try {
    stored = server::read_stored(*data_disk, log_disk, logger);
  } catch (const storage::Damage& damage) {
    throw Failure(Exit::damaged,
                  text("{}. Recover another survivor, or restore a backup", damage.what()));
  }
  describe(config, stored);
  confirm("Recover the cluster from this server", given.yes);
  server::force_recovery(*data_disk, log_disk, {config.options.id, config.options.is_standalone()},
                         std::move(stored), runtime::wall_time(), runtime::random_bits);
  print_line("Recovered. Start this server first, and then the others.");
}

}  // namespace

Command recover_command() {
  const auto given = std::make_shared<RecoverArguments>();
  return {
      .name = "recover",
      .summary = "Force a cluster back from one stopped survivor, when a majority is lost for good",
      .arguments =
          {
              required("FILE", into(given->source.file), "The survivor's zoo.cfg"),
              settings_option(given->source.overrides,
                              "A setting that wins over the file; repeatable"),
              yes_flag(given->yes),
          },
      .notes =
          "Stop every survivor, and compare their last zxids with `covey inspect`. Recover the one "
          "with\nthe highest. It says what may be lost, and asks first.\n\n"
          "To go on with other members, first change the server.N lines on every server, and empty "
          "the\ndata directories of all but this one, apart from myid.",
      .examples = {"covey recover /etc/covey/zoo.cfg"},
      .run = [given] { recover(*given); },
  };
}

}  // namespace covey::cli
