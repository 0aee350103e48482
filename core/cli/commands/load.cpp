#include <algorithm>
#include <map>
#include <ranges>

#include "core/cli/commands/commands.hpp"
#include "core/cli/support/load_plan.hpp"
#include "core/cli/support/progress_bar.hpp"
#include "core/cli/support/znodes.hpp"
#include "core/protocol/path.hpp"
#include "core/recipes/names.hpp"

namespace covey::cli {
namespace {

namespace op = client::op;
using Action = LoadStep::Action;

// Steps are sent in multis of up to this many.
constexpr std::size_t kMaxMultiSteps = 1000;
// A larger gap suggests that a name only looks sequential, as one that ends with a time does.
constexpr std::int64_t kMaxSequenceGap = 1'000'000;

struct LoadCommandArguments : LoadArguments {
  bool open_acl = false;
  bool yes = false;
};

// Each write fails if someone has changed the node since it was compared.
op::Write write_of(const LoadStep& step) {
  const auto& [action, path, wanted, live] = step;
  switch (action) {
    case Action::create:
      return op::Create{path, wanted->data, wanted->mode, wanted->acl, wanted->ttl};
    case Action::set: return op::SetData{path, wanted->data, live->stat.version};
    default: return op::Remove{path, live->stat.version};
  }
}

bool changes_data_and_acl(const LoadStep& step) {
  return step.action == Action::set_acl && step.wanted->data != step.live->data;
}

bool lets_read(const std::vector<client::Acl>& acl, const client::Acl& reader) {
  return std::ranges::any_of(acl, [&reader](const client::Acl& entry) {
    return (entry.permissions & protocol::permission::kRead) != 0 &&
           (entry.scheme == "world" || (entry.scheme == reader.scheme && entry.id == reader.id));
  });
}

// Neither value may be readable under the other's ACL. So until its own step, the node has the
// entries of both ACLs, and only those whom both let read may do so.
void withdraw_read_rights(BlockingClient& connection, const LoadStep& step) {
  std::vector<client::Acl> acl = step.wanted->acl;
  acl.insert(acl.end(), step.live->acl.begin(), step.live->acl.end());
  for (client::Acl& entry : acl) {
    if (!lets_read(step.wanted->acl, entry) || !lets_read(step.live->acl, entry)) {
      entry.permissions &= ~protocol::permission::kRead;
    }
  }
  connection.call(op::SetAcl{step.path, acl, step.live->stat.aversion});
}

// A parent numbers its next sequential child by how many children it has ever had. This creates and
// deletes children until that number is past each name in the dump. It returns false if the gap is
// too large, or the parent's ACL forbids that.
bool advance_sequence(BlockingClient& connection, const std::string& parent, std::int64_t last) {
  client::Reply reply = connection.try_call(op::Exists{parent});
  std::int64_t gap = last + 1 - ((std::int64_t{reply.stat.cversion} + reply.stat.num_children) / 2);
  const std::string child = recipes::join(parent, ".covey-load");
  const auto per_multi = static_cast<std::int64_t>(
      std::min(kMaxMultiSteps, 1 + (kDefaultMaxRequestBytes / 4 / child.size())));
  for (; reply.ok() && gap > 0 && gap <= kMaxSequenceGap; gap -= per_multi) {
    std::vector<op::Write> writes;
    while (std::ssize(writes) < 2 * std::min(gap, per_multi)) {
      writes.insert(writes.end(), {op::Create{child}, op::Remove{child}});
    }
    reply = connection.try_call(op::Multi{writes});
  }
  if (reply.status != client::Status::no_auth) {
    throw_if_failed(reply);
  }
  return reply.ok() && gap <= 0;
}

void advance_sequences(LoadPlan& plan) {
  std::map<std::string, std::int64_t> last_by_parent;
  for (const auto& [key, node] : plan.dump().nodes) {
    if (const auto number = recipes::sequence_of(key)) {
      const std::string path = path_in_branch(plan.root(), key);
      std::int64_t& last = last_by_parent[std::string(protocol::parent_of(path))];
      last = std::max(last, *number);
    }
  }
  for (const auto& [parent, last] : last_by_parent) {
    if (!advance_sequence(plan.connection(), parent, last)) {
      print_note(text("A sequential create in {} will not continue the numbers of its children.",
                      printable(parent)));
    }
  }
}

// Takes as many steps as fit in one request, and returns their number.
std::size_t take_steps(LoadPlan& plan, std::span<const LoadStep> steps) {
  BlockingClient& connection = plan.connection();
  const LoadStep& first = steps.front();
  if (first.action == Action::set_acl) {
    const std::int32_t version = first.live->stat.aversion + (changes_data_and_acl(first) ? 1 : 0);
    connection.call(op::SetAcl{first.path, first.wanted->acl, version});
    return 1;
  }
  if (first.action == Action::create && first.path == plan.root()) {
    throw_if_failed(create_with_parents(connection, std::get<op::Create>(write_of(first))));
    return 1;
  }
  std::vector<op::Write> writes;
  std::size_t bytes = 0;
  for (const LoadStep& step : steps.first(std::min(steps.size(), kMaxMultiSteps))) {
    bytes += step.path.size() +
             (step.wanted != nullptr && step.wanted->data ? step.wanted->data->size() : 0);
    if (!writes.empty() && bytes > kDefaultMaxRequestBytes / 2) {
      break;
    }
    writes.push_back(write_of(step));
  }
  client::Reply reply = connection.try_call(op::Multi{writes});
  while (reply.status == client::Status::too_large && writes.size() > 1) {
    writes.resize(writes.size() / 2);
    reply = connection.try_call(op::Multi{writes});
  }
  throw_if_failed(reply);
  return writes.size();
}

void refuse_to_open_nodes(const LoadPlan& plan) {
  for (const LoadStep& step : plan.steps()) {
    const bool lands_open =
        step.action == Action::create || (step.action == Action::set && is_open(step.live->acl));
    if (lands_open && step.wanted->is_protected && step.wanted->acl.empty()) {
      throw Failure(ExitCode::usage,
                    text("nothing was changed, because {} had an ACL that the dump lacks. Dump it "
                         "again with --acl, or add --open-acl to load it open to all",
                         printable(step.path)));
    }
  }
}

void load_branch(const LoadCommandArguments& given) {
  LoadPlan plan(given);
  if (!given.open_acl) {
    refuse_to_open_nodes(plan);
  }
  plan.print();
  const std::string summary =
      text("{} to create, {} to overwrite, {} to delete and {} to give another ACL",
           plan.count(Action::create), plan.count(Action::set), plan.count(Action::remove),
           plan.count(Action::set_acl));
  confirm(
      text("Change {} on {}, with {}", printable(plan.root()), given.connection.servers, summary),
      given.yes || plan.count(Action::create) == plan.steps().size());

  std::span rest(plan.steps());
  ProgressBar progress("Loading", rest.size());
  const auto take_all_but = [&](std::size_t left) {
    while (rest.size() > left) {
      const std::size_t taken = take_steps(plan, rest.first(rest.size() - left));
      rest = rest.subspan(taken);
      progress.advance(taken);
    }
  };
  try {
    for (const LoadStep& step : rest | std::views::filter(changes_data_and_acl)) {
      withdraw_read_rights(plan.connection(), step);
    }
    take_all_but(plan.count(Action::set_acl));
    advance_sequences(plan);
    take_all_but(0);
  } catch (const Failure& failure) {
    throw Failure(
        failure.status(),
        text("{}\nIt stopped there, with {} changes still to make. Loading again goes on.",
             failure.what(), rest.size()));
  }
  print_note(text("{} now equals the dump, after {} changes.", printable(plan.root()),
                  plan.steps().size()));
}

}  // namespace

Command load_command() {
  const auto given = std::make_shared<LoadCommandArguments>();
  std::vector<Argument> arguments = load_arguments(*given);
  arguments.push_back(
      flag("--open-acl", given->open_acl, "Load protected nodes without their ACLs"));
  arguments.push_back(yes_flag(given->yes));
  return {
      .name = "load",
      .summary = "Make a branch equal to a dump",
      .arguments = std::move(arguments),
      .connection = connection_arguments(given->connection),
      .notes =
          "It lists the changes, and asks before it overwrites or deletes; without a terminal "
          "that\n"
          "needs --yes. It never touches an ephemeral node. A large load takes several writes.",
      .examples = {"covey load config.jsonl", "covey load staging.jsonl /production --yes"},
      .run = [given] { load_branch(*given); },
  };
}

}  // namespace covey::cli
