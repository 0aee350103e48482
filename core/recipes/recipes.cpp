#include "core/recipes/recipes.hpp"

#include <utility>

#include "core/base/text.hpp"
#include "core/recipes/barrier.hpp"
#include "core/recipes/hold.hpp"
#include "core/recipes/json.hpp"
#include "core/recipes/publishers.hpp"
#include "core/recipes/viewers.hpp"

namespace covey::recipes {
namespace {

Outcome check_positive(std::string_view what, std::int32_t count) {
  return count > 0 ? Outcome{}
                   : Outcome{Status::bad_arguments,
                             text("the number of {} must be at least 1, not {}", what, count)};
}

Outcome check_name(std::string_view what, std::string_view name) {
  return !name.empty() && name.find('/') == std::string_view::npos
             ? Outcome{}
             : Outcome{Status::bad_arguments,
                       text("the {} {} must not be empty or hold a /", what, printable(name))};
}

Outcome check_instance(const Instance& instance, BytesView record) {
  if (Outcome name = check_name("service name", instance.name); !name.ok()) {
    return name;
  }
  if (Outcome id = check_name("instance id", instance.id); !id.ok()) {
    return id;
  }
  return validate_json(record).ok()
             ? Outcome{}
             : Outcome{Status::bad_arguments, "an instance's address and metadata must be UTF-8"};
}

}  // namespace

Recipes::Recipes(client::Client& client, Options options)
    : jobs_(std::make_unique<Jobs>(client, options)) {}

Recipes::~Recipes() = default;

RecipeId Recipes::lock(std::string_view path, LockMode mode, BytesView name, StartOptions start,
                       OnOutcome lost) {
  const Role role = mode == LockMode::shared ? Role::shared : Role::exclusive;
  return jobs_->launch(std::make_shared<Hold>(*jobs_, "lock", path, role, name, std::move(lost)),
                       std::move(start));
}

RecipeId Recipes::semaphore(std::string_view path, std::int32_t permits, BytesView name,
                            StartOptions start, OnOutcome lost) {
  return jobs_->launch(std::make_shared<Semaphore>(*jobs_, path, permits, name, std::move(lost)),
                       std::move(start), check_positive("permits", permits));
}

RecipeId Recipes::lead(std::string_view path, BytesView name, StartOptions start, OnOutcome lost) {
  return jobs_->launch(
      std::make_shared<Hold>(*jobs_, "leadership of", path, Role::candidate, name, std::move(lost)),
      std::move(start));
}

Outcome Recipes::check(RecipeId hold) const {
  const auto found = jobs_->find<Hold>(hold);
  return found ? found->check() : Outcome{Status::lock_lost, "the hold has been released"};
}

client::CallId Recipes::submit_fenced(RecipeId hold, const client::Operation& request,
                                      client::CallOptions options, client::Completion done) {
  Outcome held = check(hold);
  if (held.ok()) {
    return jobs_->find<Hold>(hold)->submit_fenced(request, options, std::move(done));
  }
  if (done) {
    jobs_->client().defer([done = std::move(done), held = std::move(held)] { done({held}); });
  }
  return {};
}

RecipeId Recipes::enter_barrier(std::string_view path, std::int32_t parties, StartOptions start) {
  return jobs_->launch(std::make_shared<Barrier>(*jobs_, path, parties), std::move(start),
                       check_positive("parties", parties));
}

void Recipes::leave_barrier(RecipeId barrier, Duration timeout, OnOutcome done) {
  const auto found = jobs_->find<Barrier>(barrier);
  if (found && found->can_leave()) {
    found->leave({timeout, std::move(done)});
  } else if (done) {
    const client::Session& session = jobs_->client().session();
    jobs_->client().defer(
        [done = std::move(done),
         why = session.state == client::State::closed
                   ? session.reason
                   : Outcome{Status::bad_arguments,
                             "the barrier has not been entered, or has been left"}] { done(why); });
  }
}

RecipeId Recipes::register_instance(std::string_view root, const Instance& instance,
                                    StartOptions start) {
  Instance named = instance;
  if (named.id.empty()) {
    named.id = random_uuid(jobs_->client());
  }
  const Bytes record = write_instance(named);
  return jobs_->launch(
      std::make_shared<Registration>(*jobs_, join(join(root, named.name), named.id), record),
      std::move(start), check_instance(named, record));
}

RecipeId Recipes::watch_service(std::string_view root, std::string_view name, StartOptions start,
                                ViewListener listener) {
  return jobs_->launch(
      std::make_shared<ServiceViewer>(*jobs_, join(root, name), std::move(listener)),
      std::move(start), check_name("service name", name));
}

RecipeId Recipes::watch_config(std::string_view path, bool required, StartOptions start,
                               ViewListener listener) {
  return jobs_->launch(std::make_shared<ConfigViewer>(*jobs_, path, required, std::move(listener)),
                       std::move(start));
}

RecipeId Recipes::watch_leader(std::string_view path, StartOptions start, ViewListener listener) {
  return jobs_->launch(std::make_shared<LeaderViewer>(*jobs_, path, std::move(listener)),
                       std::move(start));
}

RecipeId Recipes::watch_subtree(std::string_view path, StartOptions start, ViewListener listener) {
  return jobs_->launch(std::make_shared<SubtreeViewer>(*jobs_, path, std::move(listener)),
                       std::move(start));
}

const View* Recipes::view(RecipeId view) const {
  const auto found = jobs_->find<Viewer>(view);
  return found ? found->view() : nullptr;
}

RecipeId Recipes::set_config(std::string_view path, BytesView json, std::int64_t expected,
                             StartOptions start) {
  const bool is_version = std::in_range<std::int32_t>(expected) || expected == kNoConfig;
  return jobs_->launch(
      std::make_shared<ConfigWrite>(*jobs_, path, json, expected), std::move(start),
      is_version ? validate_json(json)
                 : Outcome{Status::bad_arguments, text("{} is not a version", expected)});
}

void Recipes::close(RecipeId recipe, OnOutcome done) {
  if (const auto found = jobs_->find<Job>(recipe)) {
    found->close(std::move(done));
  } else if (done) {
    jobs_->client().defer([done = std::move(done)] { done({}); });
  }
}

std::size_t Recipes::open_count() const {
  return jobs_->all().size();
}

}  // namespace covey::recipes
