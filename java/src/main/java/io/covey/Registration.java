package io.covey;

/** An instance's entry in the registry. It comes back by itself after a session ends. */
public final class Registration extends Resource implements AutoCloseable {
  private final String id;

  Registration(Connection connection, long handle, String node) {
    super(connection, handle, Native::covey_registration_release);
    id = node.substring(node.lastIndexOf('/') + 1);
  }

  /** The instance's id. */
  public String id() {
    return id;
  }

  /** Removes the entry; in the background, if the client is cut off. */
  @Override
  public void close() {
    closeWith((queue, tag, out) -> Native.covey_registration_withdraw(handle, queue, tag, out));
  }
}
