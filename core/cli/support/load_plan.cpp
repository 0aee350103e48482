#include "core/cli/support/load_plan.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "core/cli/support/exit.hpp"
#include "core/cli/support/history.hpp"
#include "core/cli/support/output.hpp"
#include "core/protocol/path.hpp"

namespace covey::cli {
namespace {

using Action = LoadStep::Action;

bool may_be_same(const client::Acl& wanted, const client::Acl& live) {
  client::Acl shown = wanted;
  if (hides_hash(live)) {
    shown.id = text("{}:x", wanted.id.substr(0, wanted.id.find(':')));
  }
  return shown == live;
}

}  // namespace

std::vector<Argument> load_arguments(LoadArguments& given) {
  return {required("FILE", into(given.file), "A file from `covey dump`, or - for standard input"),
          optional("PATH", into(given.path), "The branch; by default, the one that was dumped"),
          flag("-d,--data", given.data, "Show the old and the new data"), json_flag(given.json)};
}

LoadPlan::LoadPlan(const LoadArguments& given)
    : given_(given),
      dump_(read_branch_file(given.file)),
      root_(given.path.value_or(dump_.root)),
      connection_(given.connection),
      live_(read_whole_branch(connection_, root_, protocol::kNoZxid).changes) {
  for (const auto& [key, wanted] : dump_.nodes) {
    const std::string path = path_in_branch(root_, key);
    const auto live = std::ranges::lower_bound(live_, path, {}, &client::Change::path);
    if (live != live_.end() && live->path == path) {
      compare(path, wanted, *live);
    } else {
      steps_.push_back({Action::create, path, &wanted, nullptr});
    }
  }
  std::set<std::string_view> in_use;  // These have an ephemeral descendant.
  for (const client::Change& live : live_ | std::views::reverse) {
    if (live.mode == protocol::CreateMode::ephemeral || in_use.contains(live.path)) {
      in_use.insert(protocol::parent_of(live.path));
    } else if (!dump_.nodes.contains(key_in_branch(root_, live.path))) {
      steps_.push_back({Action::remove, live.path, nullptr, &live});
    }
  }
  std::ranges::stable_sort(steps_, {}, &LoadStep::action);
}

void LoadPlan::compare(const std::string& path, const DumpedNode& wanted,
                       const client::Change& live) {
  if (live.mode == protocol::CreateMode::ephemeral) {
    throw Failure(
        ExitCode::conflict,
        text("{} is in the dump, and is now an ephemeral node of a live session", printable(path)));
  }
  if (wanted.data != live.data) {
    steps_.push_back({Action::set, path, &wanted, &live});
  }
  if (!wanted.acl.empty() && !std::ranges::equal(wanted.acl, live.acl, may_be_same)) {
    steps_.push_back({Action::set_acl, path, &wanted, &live});
  } else if (!wanted.acl.empty() && wanted.acl != live.acl) {
    print_note(text("Only an administrator of {} can compare its passwords.", printable(path)));
  }
  if (wanted.mode != live.mode || wanted.ttl != live.ttl) {
    print_note(text("{} has another kind or TTL than in the dump. To change that, delete it first.",
                    printable(path)));
  }
}

std::size_t LoadPlan::count(Action action) const {
  return std::ranges::count(steps_, action, &LoadStep::action);
}

void LoadPlan::print() const {
  constexpr std::array kNames{"create", "set", "delete", "set_acl"};
  for (const auto& [action, path, wanted, live] : steps_) {
    JsonObject record{{"action", kNames.at(raw(action))}, {"path", path}};
    std::string line = text("{} {}", kNames.at(raw(action)), path);
    const auto show = [&](const char* side, const auto* node) {
      if (given_.data && action != Action::set_acl && node != nullptr) {
        add_data(record[side].emplace_object(), node->data);
        line += text(" {}={}", side, node->data ? printable(*node->data) : "null");
      }
    };
    show("old", live);
    show("new", wanted);
    print_result(given_.json, record, line);
  }
}

}  // namespace covey::cli
