#include "core/recipes/json.hpp"

#include <algorithm>
#include <boost/json/parser.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "core/base/parse.hpp"
#include "core/base/text.hpp"

namespace covey::recipes {
namespace {

namespace json = boost::json;
using client::Outcome;
using client::Status;

constexpr std::size_t kMaxDepth = 128;

// Jackson writes a payload's class under this key.
constexpr std::string_view kClassKey = "@class";
constexpr std::string_view kSpringClass =
    "org.springframework.cloud.zookeeper.discovery.ZookeeperInstance";
// Spring Cloud keeps an instance's status in its metadata.
constexpr std::string_view kSpringStatusKey = "instance_status";

Outcome invalid(std::string_view why) {
  return {Status::invalid_json, text("{}: {}", meaning_of(Status::invalid_json), why)};
}

Outcome parse(BytesView input, json::value& value) {
  if (input.empty()) {
    return invalid("it is empty");
  }
  if (input.starts_with("\xEF\xBB\xBF")) {
    return invalid("it starts with a byte order mark; save it as plain UTF-8");
  }
  json::parse_options options;
  options.max_depth = kMaxDepth;
  json::parser parser({}, options);
  boost::system::error_code error;
  const BytesView read = input.substr(0, parser.write(input.data(), input.size(), error));
  if (error == json::error::too_deep) {
    return invalid(text("it is nested more than {} deep", kMaxDepth));
  }
  if (error) {
    return invalid(text("{} at line {}, column {}", error.message(),
                        std::ranges::count(read, '\n') + 1, read.size() - read.rfind('\n')));
  }
  value = parser.release();
  return {};
}

const json::value& field(const json::object& record, std::string_view key) {
  static const json::value missing;
  const json::value* found = record.if_contains(key);
  return found != nullptr ? *found : missing;
}

std::string text_of(const json::value& value) {
  return value.is_string() ? std::string(value.get_string()) : json::serialize(value);
}

json::value payload_of(const Instance& instance, json::object meta, bool is_up) {
  json::object payload;
  switch (instance.payload) {
    case Payload::none: return nullptr;
    case Payload::map:
      payload[kClassKey] = "java.util.HashMap";
      payload.insert(meta.begin(), meta.end());
      break;
    case Payload::spring:
      meta[kSpringStatusKey] = is_up ? "UP" : "OUT_OF_SERVICE";
      payload[kClassKey] = kSpringClass;
      payload["id"] = instance.id;
      payload["name"] = instance.name;
      payload["metadata"] = std::move(meta);
      break;
  }
  return payload;
}

// Returns Curator's form of "{scheme}://{address}:{port}". Spring Cloud has no URI without it.
json::value default_uri_spec() {
  json::array parts;
  for (const std::string_view part : {"scheme", "://", "address", ":", "port"}) {
    parts.push_back(json::object{{"value", part}, {"variable", !part.starts_with(':')}});
  }
  return json::object{{"parts", std::move(parts)}};
}

// Adds the members whose keys are not in the metadata yet.
void add_meta(Instance& instance, const json::value& members, std::string_view except = {}) {
  if (const json::object* object = members.if_object()) {
    for (const auto& item : *object) {
      if (except.empty() || item.key() != except) {
        instance.meta.emplace(item.key(), text_of(item.value()));
      }
    }
  }
}

void read_payload(Instance& instance, const json::object& payload) {
  if (field(payload, kClassKey) != json::value(kSpringClass)) {
    add_meta(instance, payload, kClassKey);
    return;
  }
  const json::value& metadata = field(payload, "metadata");
  add_meta(instance, metadata, kSpringStatusKey);
  if (metadata.is_object()) {
    // Spring's load balancer also takes a blank status as UP, and ignores case.
    const json::string* status = field(metadata.get_object(), kSpringStatusKey).if_string();
    if (status != nullptr && !trimmed(*status).empty() && lower_case(*status) != "up") {
      instance.enabled = false;
    }
  }
}

}  // namespace

Outcome validate_json(BytesView json) {
  json::value value;
  return parse(json, value);
}

std::optional<double> json_number(BytesView json) {
  json::value value;
  return parse(json, value).ok() && value.is_number() ? std::optional(value.to_number<double>())
                                                      : std::nullopt;
}

Bytes write_instance(const Instance& instance) {
  json::object meta;
  for (const auto& [key, value] : instance.meta) {
    meta[key] = value;
  }
  const bool is_up = instance.enabled && instance.healthy;
  json::object record;
  record["name"] = instance.name;
  record["id"] = instance.id;
  record["address"] = instance.address;
  record["port"] = instance.port;
  record["sslPort"] = nullptr;
  record["payload"] = payload_of(instance, meta, is_up);
  record["registrationTimeUTC"] = raw(instance.registered);
  record["serviceType"] = "DYNAMIC";
  record["uriSpec"] = instance.payload == Payload::spring ? default_uri_spec() : json::value();
  if (!is_up) {
    record["enabled"] = false;
  }
  record["meta"] = std::move(meta);
  return json::serialize(record);
}

InstanceRecord read_instance(BytesView json) {
  json::value value;
  InstanceRecord result{parse(json, value)};
  if (!result.outcome.ok()) {
    return result;
  }
  const json::object* record = value.if_object();
  if (record == nullptr || !field(*record, "name").is_string() ||
      !field(*record, "id").is_string()) {
    return {{Status::invalid_json, "it is not an instance's record, with a name and an id"}};
  }

  Instance& instance = result.instance;
  instance.name = text_of(field(*record, "name"));
  instance.id = text_of(field(*record, "id"));
  if (const json::value& address = field(*record, "address"); address.is_string()) {
    instance.address = text_of(address);
  }
  // Curator lets an instance have only a TLS port, or none.
  const json::value& port = field(*record, field(*record, "port").is_null() ? "sslPort" : "port");
  if (!port.is_null()) {
    boost::system::error_code error;
    instance.port = port.to_number<std::uint16_t>(error);
    if (error) {
      return {{Status::invalid_json, "its port is not a number from 0 to 65535"}};
    }
  }
  if (const std::int64_t* time = field(*record, "registrationTimeUTC").if_int64()) {
    instance.registered = WallTime{*time};
  }
  instance.enabled = field(*record, "enabled") != json::value(false);
  add_meta(instance, field(*record, "meta"));
  if (const json::object* payload = field(*record, "payload").if_object()) {
    read_payload(instance, *payload);
  }
  return result;
}

}  // namespace covey::recipes
