#include "capi/options.hpp"

#include <utility>

#include "capi/objects.hpp"
#include "core/base/parse.hpp"
#include "core/base/text.hpp"

namespace covey::capi {
namespace {

[[noreturn]] void refuse(std::string_view name, std::string_view wanted, std::string_view given) {
  throw ApiError(COVEY_BAD_ARGUMENTS,
                 text("the option {} must be {}, not {}", name, wanted, printable(given)));
}

Logger logger_for(std::int32_t lowest_level, EventTarget destination) {
  return Logger([lowest_level, to = std::move(destination)](LogLevel level, std::string_view line) {
    if (std::cmp_greater_equal(raw(level), lowest_level) && !to.queue->is_overloaded() &&
        to.queue->push({COVEY_EVENT_LOG, to.tag, raw(level), std::string(line)})) {
      to.queue->wake_pollers();
    }
  });
}

}  // namespace

covey_options copy_of(const covey_options* options) {
  return options != nullptr ? *options : covey_options{};
}

void OptionReader::read(std::string_view name, std::string& value) {
  value = take(name).value_or(value);
}

void OptionReader::read(std::string_view name, bool& value) {
  if (const auto given = take(name)) {
    if (*given != "true" && *given != "false") {
      refuse(name, "true or false", *given);
    }
    value = *given == "true";
  }
}

void OptionReader::read(std::string_view name, std::size_t& value) {
  if (const auto given = take(name)) {
    const auto number = parse_number<std::uint32_t>(*given);
    if (!number) {
      refuse(name, "a whole number from 0 to 4294967295", *given);
    }
    value = *number;
  }
}

void OptionReader::read(std::string_view name, Milliseconds& value) {
  auto count = static_cast<std::size_t>(value.count());
  read(name, count);
  value = Milliseconds{count};
}

void OptionReader::reject_unread() const {
  if (!unread_.empty()) {
    throw ApiError(COVEY_BAD_ARGUMENTS,
                   text("there is no option {}; the options are: {}",
                        printable(unread_.begin()->first), known_.empty() ? "none" : known_));
  }
}

std::optional<std::string> OptionReader::take(std::string_view name) {
  known_ += text("{}{}", known_.empty() ? "" : ", ", name);
  auto node = unread_.extract(std::string(name));
  return node ? std::optional(std::move(node.mapped())) : std::nullopt;
}

}  // namespace covey::capi

namespace capi = covey::capi;
using capi::required;

covey_status covey_options_create(covey_options** out_options) {
  return capi::guarded([&] {
    auto& out = capi::cleared(out_options);
    out = new covey_options;
  });
}

covey_status covey_options_set(covey_options* options, const char* name, const char* value) {
  return capi::guarded([&] { required(options).named[&required(name)] = &required(value); });
}

covey_status covey_options_add_credential(covey_options* options, const char* scheme,
                                          size_t scheme_size, const char* secret,
                                          size_t secret_size) {
  return capi::guarded([&] {
    required(options).credentials.push_back({std::string(capi::view_of(scheme, scheme_size)),
                                             std::string(capi::view_of(secret, secret_size))});
  });
}

covey_status covey_options_set_default_acl(covey_options* options, const covey_acl* acl) {
  return capi::guarded([&] { required(options).default_acl = required(capi::unwrap(acl)); });
}

covey_status covey_options_add_setting(covey_options* options, const char* key, const char* value) {
  return capi::guarded(
      [&] { required(options).settings.push_back({&required(key), &required(value)}); });
}

covey_status covey_options_log_to(covey_options* options, int32_t level, covey_queue* queue,
                                  int64_t tag) {
  return capi::guarded(
      [&] { required(options).logger = capi::logger_for(level, {capi::use(queue), tag}); });
}

void covey_options_release(covey_options* options) {
  delete options;
}
