package io.covey;

/** An instance's entry in the registry. The client creates it again after a session ends. */
public final class Registration extends Resource implements AutoCloseable {
  /** By default, a dead process's session ends within this time and frees its instance's id. */
  private static final long TIMEOUT_MILLIS = 30_000;

  private final String id;

  private Registration(Connection connection, long handle, String node) {
    super(connection, handle, Native::covey_registration_release);
    id = node.substring(node.lastIndexOf('/') + 1);
  }

  static Call<Registration> register(Connection connection, String root, Instance instance) {
    return Call.yielding(
        (queue, tag, out) -> {
          try (NativeArguments arguments = new NativeArguments()) {
            long record = arguments.instance(instance);
            return Native.covey_registry_register(
                connection.handle, Abi.utf8(root), record, TIMEOUT_MILLIS, queue, tag, out);
          }
        },
        Native::covey_request_take_registration,
        (handle, result) -> new Registration(connection, handle, ZnodeCalls.path(result)));
  }

  /** Returns the instance's id. */
  public String id() {
    return id;
  }

  /** Removes the entry. If the client is cut off, the entry is removed in the background. */
  @Override
  public void close() {
    closeWith((queue, tag, out) -> Native.covey_registration_withdraw(handle, queue, tag, out));
  }
}
