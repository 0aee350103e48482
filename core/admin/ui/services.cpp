#include "core/admin/ui/services.hpp"

#include <map>

#include "core/base/limits.hpp"
#include "core/protocol/ensemble.hpp"
#include "core/protocol/path.hpp"
#include "core/recipes/json.hpp"

namespace covey::admin {
namespace {

using tree::Node;

constexpr std::size_t kMostServices = 100;
constexpr std::size_t kMostRead = 24;  // Of one service's children.
constexpr std::size_t kLargestRecord = 16 * kKiB;
constexpr std::size_t kEffortPerParsedByte = 2;

Json describe(const recipes::InstanceRecord& record) {
  const recipes::Instance& instance = record.instance;
  Json meta = Json::object();
  for (const auto& [key, value] : instance.meta) {
    meta.add(key, value);
  }
  return Json::object({{"address", to_string(Endpoint{instance.address, instance.port})},
                       {"id", instance.id},
                       {"enabled", record.enabled},
                       {"meta", meta}});
}

// Nothing if the caller sees no instance there.
std::optional<Json> describe_service(const Node& service, AclFilteredView& view) {
  std::multimap<std::string, Json> by_address;
  std::size_t read = 0;
  for (const Node* child = view.tree().first_child(service);
       child != nullptr && read < kMostRead && !view.over_budget();
       child = view.tree().next_sibling(*child), ++read) {
    if (view.may_read(*child) && child->data_length() <= kLargestRecord) {
      view.charge(kEffortPerParsedByte * child->data_length());
      if (const auto record = recipes::read_instance(child->data().value_or(""));
          record.outcome.ok()) {
        by_address.emplace(record.instance.address, describe(record));
      }
    }
  }
  if (by_address.empty()) {
    return std::nullopt;
  }
  Json instances = Json::array();
  for (const auto& [address, instance] : by_address) {
    instances.push(instance);
  }
  return Json::object({{"path", service.path()},
                       {"instances", instances},
                       {"unread_nodes", service.child_count() - read}});
}

}  // namespace

// A registry can be anywhere, but both libraries begin a record with the service's name.
bool is_service_instance(const Node& node) {
  constexpr BytesView kOpening = R"({"name":")";
  if (node.data_length() <= kOpening.size() || node.parent() == nullptr) {
    return false;
  }
  const BytesView service = node.parent_path();
  const BytesView data = *node.data();
  return protocol::parent_of(service) == "/services" ||
         (node.attributes().kind == tree::NodeKind::ephemeral && data.starts_with(kOpening) &&
          data.substr(kOpening.size()).starts_with(protocol::name_of(service)));
}

Json describe_services(const PathSet& services, AclFilteredView view) {
  Json items = Json::array();
  std::size_t count = 0;
  for (const std::string& path : services.paths) {
    const Node* const node = count > kMostServices ? nullptr : view.find_listable(path);
    const auto service = node == nullptr ? std::nullopt : describe_service(*node, view);
    if (service && ++count <= kMostServices) {
      items.push(*service);
    }
  }
  const bool is_complete = services.is_complete && !view.over_budget() && count <= kMostServices;
  return Json::object({{"items", items}, {"complete", is_complete}});
}

}  // namespace covey::admin
