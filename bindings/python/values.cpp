#include "values.hpp"

#include <cmath>
#include <cstring>

namespace covey::python {
namespace {

// These references are never released, because threads may still make calls while Python exits.
struct Classes {
  py::handle errors;  // This dict's keys are the names of statuses.
  py::handle other_error;
  py::handle stat;
  py::handle node;
  py::handle instance;
  py::handle batch;
  py::handle change;
  py::handle change_types;  // This dict's keys are their numbers.
} classes;

py::handle error_class(covey_status status) {
  PyObject* found = PyDict_GetItemString(classes.errors.ptr(), covey_status_name(status));
  return found != nullptr ? found : classes.other_error;
}

py::object checked(PyObject* made) {
  if (made == nullptr) {
    throw py::error_already_set();
  }
  return py::reinterpret_steal<py::object>(made);
}

// Calls tuple.__new__(type, fields), which skips the Python code of a named tuple's constructor.
template <typename... Fields>
py::object named_tuple(py::handle type, Fields&&... fields) {
  const py::tuple arguments = py::make_tuple(py::make_tuple(std::forward<Fields>(fields)...));
  return checked(
      PyTuple_Type.tp_new(reinterpret_cast<PyTypeObject*>(type.ptr()), arguments.ptr(), nullptr));
}

[[noreturn]] void raise_type_error(const char* wanted, py::handle given) {
  throw py::type_error(std::string("expected ") + wanted + ", not " +
                       Py_TYPE(given.ptr())->tp_name);
}

}  // namespace

Text Text::from(py::handle source) {
  if (!py::isinstance<py::str>(source)) {
    raise_type_error("a str", source);
  }
  Py_ssize_t size = 0;
  const char* data = PyUnicode_AsUTF8AndSize(source.ptr(), &size);
  if (data == nullptr) {
    PyErr_Clear();
    raise(COVEY_BAD_ARGUMENTS, "the text holds a lone surrogate, which UTF-8 cannot carry");
  }
  return {data, static_cast<std::size_t>(size)};
}

CString CString::from(py::handle source) {
  const Text text = Text::from(source);
  if (std::strlen(text.data) != text.size) {
    raise(COVEY_BAD_ARGUMENTS, "the text holds a NUL");
  }
  return {text.data};
}

Data Data::from(py::handle source) {
  if (PyObject_CheckBuffer(source.ptr()) == 0) {
    raise_type_error("bytes", source);
  }
  py::object owner = checked(PyBytes_FromObject(source.ptr()));
  const char* data = PyBytes_AsString(owner.ptr());
  const auto size = static_cast<std::size_t>(PyBytes_Size(owner.ptr()));
  return {std::move(owner), data, size};
}

Timeout Timeout::from(py::handle source) {
  constexpr double kMaxFiniteSeconds = 1e12;
  if (source.is_none()) {
    return {};
  }
  if (PyNumber_Check(source.ptr()) == 0) {
    raise_type_error("a timeout in seconds, or None", source);
  }
  const auto seconds = checked(PyNumber_Float(source.ptr())).cast<double>();
  if (std::isnan(seconds)) {
    raise(COVEY_BAD_ARGUMENTS, "a timeout must be a number of seconds, or None for no limit");
  }
  if (seconds <= 0) {
    return {0};
  }
  return seconds < kMaxFiniteSeconds ? Timeout{static_cast<std::int64_t>(std::ceil(seconds * 1000))}
                                     : Timeout{};
}

AclList AclList::from(py::handle source) {
  AclList list;
  if (source.is_none()) {
    return list;
  }
  list.acl.reset(make<covey_acl>(covey_acl_create));
  for (const py::handle entry : source) {
    if (!py::isinstance<py::tuple>(entry) || py::len(entry) != 3) {
      raise_type_error("a list of covey.Acl", entry);
    }
    const auto fields = py::reinterpret_borrow<py::tuple>(entry);
    const Text scheme = Text::from(fields[0]);
    const Text id = Text::from(fields[1]);
    check(call(covey_acl_add, list.acl, std::int32_t{py::int_(fields[2])}, scheme, id));
  }
  if (covey_acl_count(list.acl.get()) == 0) {
    raise(COVEY_INVALID_ACL, "the ACL is empty");
  }
  return list;
}

void load_classes() {
  const auto load = [](const char* module, const char* name) {
    return py::object(py::module_::import(module).attr(name)).release();
  };
  classes = {.errors = load("covey._errors", "BY_STATUS"),
             .other_error = load("covey._errors", "CoveyError"),
             .stat = load("covey._values", "Stat"),
             .node = load("covey._values", "Node"),
             .instance = load("covey._values", "Instance"),
             .batch = load("covey._values", "Batch"),
             .change = load("covey._values", "Change"),
             .change_types = load("covey._values", "EVENT_TYPES")};
}

py::object to_error(covey_status status, const char* message) {
  return status == COVEY_OK ? py::none() : error_class(status)(to_str(message));
}

void raise(covey_status status, const char* message) {
  PyErr_SetObject(error_class(status).ptr(), to_str(message).ptr());
  throw py::error_already_set();
}

void check(covey_status status) {
  if (status != COVEY_OK) {
    raise(status, covey_status_meaning(status));
  }
}

py::object to_str(const char* text, std::size_t size) {
  return checked(PyUnicode_DecodeUTF8(text, static_cast<Py_ssize_t>(size), "replace"));
}

py::object to_str(const char* text) {
  return text != nullptr ? to_str(text, std::strlen(text)) : py::none();
}

py::object to_stat(const covey_stat* stat) {
  return named_tuple(classes.stat, covey_stat_czxid(stat), covey_stat_mzxid(stat),
                     covey_stat_ctime(stat), covey_stat_mtime(stat), covey_stat_version(stat),
                     covey_stat_cversion(stat), covey_stat_aversion(stat),
                     covey_stat_ephemeral_owner(stat), covey_stat_data_length(stat),
                     covey_stat_num_children(stat), covey_stat_pzxid(stat));
}

py::object to_node(const char* data, std::size_t size, const covey_stat* stat) {
  return named_tuple(classes.node, py::bytes(data, size), to_stat(stat));
}

py::object to_batch(const covey_batch* batch) {
  const py::tuple changes(covey_batch_change_count(batch));
  for (std::size_t index = 0; index < changes.size(); ++index) {
    const covey_change* change = covey_batch_change(batch, index);
    const std::int32_t type = covey_change_type(change);
    const bool has_data = type == COVEY_CHANGE_CREATED || type == COVEY_CHANGE_DATA_CHANGED;
    std::size_t size = 0;
    const char* data = covey_change_data(change, &size);
    const covey_stat* stat = covey_change_stat(change);
    changes[index] = named_tuple(classes.change, classes.change_types[py::int_(type)],
                                 to_str(covey_change_path(change)),
                                 has_data ? py::object(py::bytes(data, size)) : py::none(),
                                 stat != nullptr ? to_stat(stat) : py::none());
  }
  return named_tuple(classes.batch, covey_batch_zxid(batch), covey_batch_time(batch),
                     covey_batch_session_id(batch), changes);
}

py::object to_acl(const covey_acl* acl) {
  py::list entries;
  for (std::size_t index = 0; index < covey_acl_count(acl); ++index) {
    entries.append(py::make_tuple(sized_str(covey_acl_scheme, acl, index),
                                  sized_str(covey_acl_id, acl, index),
                                  covey_acl_permissions(acl, index)));
  }
  return entries;
}

py::object to_instance(const covey_instance* instance) {
  py::dict meta;
  for (std::size_t index = 0; index < covey_instance_meta_count(instance); ++index) {
    meta[sized_str(covey_instance_meta_key, instance, index)] =
        sized_str(covey_instance_meta_value, instance, index);
  }
  return classes.instance(sized_str(covey_instance_name, instance),
                          sized_str(covey_instance_id, instance),
                          sized_str(covey_instance_address, instance),
                          covey_instance_port(instance), meta, covey_instance_registered(instance));
}

}  // namespace covey::python
