package io.covey;

import static io.covey.Abi.utf8;

import java.util.List;

/** The requests of one registry. */
record RegistryCalls(Connection connection, String root) {
  static final String DEFAULT_ROOT = "/services";

  Call<Registration> register(Instance instance, RegisterOption... options) {
    RegisterOption how = RegisterOption.merge(options);
    return Call.yielding(
        (queue, tag, out) -> {
          try (NativeArguments arguments = new NativeArguments()) {
            long record = arguments.instance(instance);
            Abi.check(Native.covey_instance_set_flags(record, how.flags));
            return Native.covey_registry_register(
                connection.handle, utf8(root), record, Call.JOIN_TIMEOUT_MILLIS, queue, tag, out);
          }
        },
        Native::covey_request_take_registration,
        (handle, result) -> {
          Registration registration =
              new Registration(connection, handle, ZnodeCalls.name(ZnodeCalls.path(result)));
          if (how.check != null) {
            how.check.start(registration);
          }
          return registration;
        });
  }

  Call<Peers> watch(String name) {
    return Call.yielding(
        (queue, tag, out) ->
            Native.covey_registry_watch(
                connection.handle, utf8(root), utf8(name), Call.TRY_ONCE, queue, tag, out),
        Native::covey_request_take_view,
        (view, result) -> new Peers(connection, view));
  }

  Call<List<String>> services() {
    return Call.of(
        (queue, tag, out) ->
            Native.covey_registry_services(connection.handle, utf8(root), queue, tag, out),
        ZnodeCalls::names);
  }
}
