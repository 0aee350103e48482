#include "core/base/feature_level.hpp"
#include "core/cli/commands/commands.hpp"
#include "core/cli/support/ensemble_status.hpp"

namespace covey::cli {
namespace {

struct FeaturesArguments : ClientArguments {
  bool yes = false;
};

void print_level(const FeaturesArguments& arguments, std::uint32_t level) {
  if (arguments.json) {
    print_json(JsonObject{{"level", level}, {"newest", kNewestFeatureLevel}});
  } else if (level >= kNewestFeatureLevel) {
    print_line(text("The feature level is {}, and there is none to raise it to.", level));
  } else {
    print_line(
        text("The feature level is {}. Once every member runs this release, and you will "
             "not go back, `covey features raise` makes it {}.",
             level, kNewestFeatureLevel));
  }
}

void show_level(const FeaturesArguments& arguments) {
  print_level(arguments,
              probe_ensemble_or_throw(connect_options_of(arguments.connection)).feature_level);
}

void raise_level(const FeaturesArguments& arguments) {
  const ConnectOptions route = connect_options_of(arguments.connection);
  const EnsembleStatus survey = probe_ensemble_or_throw(route);
  if (survey.feature_level < kNewestFeatureLevel) {
    for (const ServerRow& row : survey.rows) {
      if (row.is_member && row.status && row.status->newest_feature_level < kNewestFeatureLevel) {
        throw Failure(ExitCode::conflict,
                      text("server {} runs release {}. Upgrade it first", raw(row.status->id),
                           printable(row.status->release)));
      }
    }
    confirm("Raise the feature level, after which no member can go back to an older release",
            arguments.yes);
    run_admin_call(route, {protocol::RaiseFeatureLevel{timeout_ms(route)}, /*may_repeat=*/true});
  }
  print_level(arguments, std::max(survey.feature_level, kNewestFeatureLevel));
}

}  // namespace

Command features_command() {
  const auto arguments = std::make_shared<FeaturesArguments>();
  return {
      .name = "features",
      .summary = "Show the cluster's feature level, or raise it after an upgrade",
      .arguments = {json_flag(arguments->json)},
      .connection = connection_arguments(arguments->connection),
      .notes =
          "Until the level is raised, members can go back to the release before. Raising it\n"
          "needs a super user, or a server's own user (or root) on that server's host.",
      .examples = {"covey features", "covey features raise"},
      .run = [arguments] { show_level(*arguments); },
      .subcommands = {{.name = "raise",
                       .summary = "Raise it to the newest that this release knows",
                       .arguments = {yes_flag(arguments->yes)},
                       .examples = {"covey features raise --yes"},
                       .run = [arguments] { raise_level(*arguments); }}},
  };
}

}  // namespace covey::cli
