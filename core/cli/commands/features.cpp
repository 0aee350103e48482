#include "core/base/feature_level.hpp"
#include "core/cli/commands/commands.hpp"

namespace covey::cli {
namespace {

struct FeaturesArguments : ClientArguments {
  bool yes = false;
};

void print_level(const FeaturesArguments& given, std::uint32_t level) {
  print_result(
      given.json, JsonObject{{"level", level}, {"newest", kNewestFeatureLevel}},
      level >= kNewestFeatureLevel
          ? text("The feature level is {}, and this release knows no higher one.", level)
          : text("The feature level is {}. Once every member runs this release, and you will "
                 "not go back, `covey features raise` makes it {}.",
                 level, kNewestFeatureLevel));
}

void show_level(const FeaturesArguments& given) {
  print_level(given, admin_client_of(given.connection).quick_status().feature_level);
}

void raise_level(const FeaturesArguments& given) {
  const auto ask = [&given] {
    confirm("Raise the feature level, after which no member can go back to an older release",
            given.yes);
  };
  print_level(given, admin_client_of(given.connection).raise_feature_level(ask));
}

}  // namespace

Command features_command() {
  const auto given = std::make_shared<FeaturesArguments>();
  return {
      .name = "features",
      .summary = "Show the cluster's feature level, or raise it after an upgrade",
      .arguments = {json_flag(given->json)},
      .connection = connection_arguments(given->connection),
      .notes =
          "Until the level is raised, members can go back to the previous release. Raising it\n"
          "needs a super user, or a server's own user (or root) on that server's host.",
      .examples = {"covey features", "covey features raise"},
      .run = [given] { show_level(*given); },
      .subcommands = {{.name = "raise",
                       .summary = "Raise it to the newest that this release knows",
                       .arguments = {yes_flag(given->yes)},
                       .examples = {"covey features raise --yes"},
                       .run = [given] { raise_level(*given); }}},
  };
}

}  // namespace covey::cli
