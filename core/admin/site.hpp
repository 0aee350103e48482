#pragma once

#include "core/admin/history.hpp"
#include "core/admin/http.hpp"
#include "core/admin/subject.hpp"
#include "core/admin/survey.hpp"

namespace covey::admin {

// The port that a request came to.
struct Door {
  bool has_only_metrics = false;  // And the two probes.
  bool is_on_loopback = true;
};

// Everything that a server offers over HTTP. No call does more than a bounded amount of work on the
// tree. Make them between the replica's turns.
class Site {
 public:
  explicit Site(Subject& subject) : subject_(subject) {}

  Response answer(const Request& request, Door door);

  // An answer may begin a survey of the tree, which the driver then advances until it ends.
  [[nodiscard]] bool is_surveying() const { return survey_.is_walking(); }
  void advance_survey() { survey_.advance(subject_.tree()); }

  // Every History::kInterval.
  void take_sample() { history_.sample(subject_); }

 private:
  std::optional<Response> answer_monitor(std::string_view path);
  std::optional<Response> answer_page(const Request& request);
  [[nodiscard]] Response describe_tree(const Request& request);

  Subject& subject_;
  Survey survey_;
  History history_;
};

}  // namespace covey::admin
