// The service registry: the registration of an instance, the view of a service, and the list of
// services.

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/base/text.hpp"
#include "core/recipes/children.hpp"
#include "core/recipes/json.hpp"
#include "core/recipes/kept_node.hpp"
#include "core/recipes/names.hpp"

namespace covey::recipes {
namespace {

Outcome check_instance(const Instance& instance) {
  if (Outcome name = check_name("service name", instance.name); !name.ok()) {
    return name;
  }
  if (Outcome id = check_name("instance id", instance.id); !id.ok()) {
    return id;
  }
  if (instance.payload == Payload::map && instance.meta.contains("@class")) {
    return {Status::bad_arguments, "a map payload cannot have the metadata key @class"};
  }
  return validate_json(write_instance(instance)).ok()
             ? Outcome{}
             : Outcome{Status::bad_arguments, "an instance's address and metadata must be UTF-8"};
}

// A kept node whose data is an instance's record.
class Registration final : public KeptNode {
 public:
  Registration(Jobs& jobs, std::string_view path, const Instance& instance)
      : KeptNode(jobs, "registration", path, content_for(this, instance)), instance_(instance) {}

  void update(const InstanceUpdate& update, OnOutcome done);
  void report_health(Duration healthy_for, OnOutcome done);

 private:
  static Content content_for(Registration* owner, const Instance& instance);
  void on_stopped() override { client().cancel_timer(health_timer_); }
  void on_report_expired();

  Instance instance_;
  client::Timer health_timer_;
};

// A refusal undoes the owner's changes, but never a health check's verdict.
KeptNode::Content Registration::content_for(Registration* owner, const Instance& instance) {
  return {write_instance(instance), [owner, meta = instance.meta, enabled = instance.enabled] {
            owner->instance_.meta = meta;
            owner->instance_.enabled = enabled;
            return write_instance(owner->instance_);
          }};
}

void Registration::update(const InstanceUpdate& update, OnOutcome done) {
  Instance updated = instance_;
  updated.meta = update.meta.value_or(instance_.meta);
  updated.enabled = update.enabled.value_or(instance_.enabled);
  if (Outcome problem = check_instance(updated); !problem.ok()) {
    jobs().report_later(std::move(done), std::move(problem));
    return;
  }
  instance_ = std::move(updated);
  change(content_for(this, instance_), std::move(done));
}

void Registration::report_health(Duration healthy_for, OnOutcome done) {
  client().cancel_timer(health_timer_);
  instance_.healthy = healthy_for > Duration::zero();
  if (instance_.healthy && healthy_for != client::kForever) {
    health_timer_ = client().set_timer(client::after(client().now(), healthy_for),
                                       [this, self = shared_from_this()] { on_report_expired(); });
  }
  change(content_for(this, instance_), std::move(done));
}

void Registration::on_report_expired() {
  client().logger().warning("The {} is marked unhealthy: its health check has not answered in time",
                            description());
  instance_.healthy = false;
  change(content_for(this, instance_), {});
}

class ServiceViewer final : public ChildrenViewer {
 public:
  ServiceViewer(Jobs& jobs, std::string_view path, ViewListener listener)
      : ChildrenViewer(jobs, "service", path, std::move(listener), /*follows_history=*/true) {}

 private:
  void take_child(const std::string& path, Reply&& node) override;
};

void ServiceViewer::take_child(const std::string& path, Reply&& node) {
  InstanceRecord record = read_instance(node.data.value_or(""));
  if (!record.outcome.ok()) {
    report_unusable(path, record.outcome);
  } else if (record.instance.enabled) {
    put(path, std::move(node), std::move(record.instance));
  }
}

// A service's node may outlast its last instance, so only nodes with children count.
class ServiceList final : public Job {
 public:
  ServiceList(Jobs& jobs, std::string_view root, std::shared_ptr<std::vector<std::string>> names)
      : Job(jobs, "registry", root), names_(std::move(names)) {}

 private:
  Task<> run() override;

  std::shared_ptr<std::vector<std::string>> names_;
};

Task<> ServiceList::run() {
  Reply listing = co_await submit(op::GetChildren{path()});
  if (!listing.ok() && listing.status != Status::no_node) {
    fail(listing);
    co_return;
  }
  std::ranges::sort(listing.names);
  std::vector<std::string> services;
  services.reserve(listing.names.size());
  for (const std::string& name : listing.names) {
    services.push_back(join(path(), name));
  }
  PipelinedReads<op::Exists> reads(*this, services, false);
  for (std::string& name : listing.names) {
    const Reply service = co_await reads.next();
    if (!service.ok() && !affects_only_this_node(service)) {
      fail(service);
      co_return;
    }
    if (service.stat.num_children > 0) {
      names_->push_back(std::move(name));
    }
  }
  succeed();
}

}  // namespace

RecipeId Recipes::register_instance(std::string_view root, const Instance& instance,
                                    StartOptions start) {
  Instance named = instance;
  if (named.id.empty()) {
    named.id = random_uuid(jobs_->client());
  }
  return jobs_->launch(
      std::make_shared<Registration>(*jobs_, join(join(root, named.name), named.id), named),
      std::move(start), check_instance(named));
}

void Recipes::update_instance(RecipeId registration, const InstanceUpdate& update, OnOutcome done) {
  if (const auto found = find_kept<Registration>(*jobs_, registration, done)) {
    found->update(update, std::move(done));
  }
}

void Recipes::report_health(RecipeId registration, Duration healthy_for, OnOutcome done) {
  if (const auto found = find_kept<Registration>(*jobs_, registration, done)) {
    found->report_health(healthy_for, std::move(done));
  }
}

RecipeId Recipes::list_services(std::string_view root, client::Completion done) {
  const auto names = std::make_shared<std::vector<std::string>>();
  const auto finish = [names, done = std::move(done)](const Outcome& outcome) {
    Reply reply{outcome};
    if (outcome.ok()) {
      reply.names = std::move(*names);
    }
    done(std::move(reply));
  };
  return jobs_->launch(std::make_shared<ServiceList>(*jobs_, root, names),
                       {Duration::zero(), finish});
}

RecipeId Recipes::watch_service(std::string_view root, std::string_view name, StartOptions start,
                                ViewListener listener) {
  return jobs_->launch(
      std::make_shared<ServiceViewer>(*jobs_, join(root, name), std::move(listener)),
      std::move(start), check_name("service name", name));
}

}  // namespace covey::recipes
