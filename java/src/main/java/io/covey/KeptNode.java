package io.covey;

import java.util.concurrent.CompletableFuture;

/** An ephemeral node that comes back after its session ends or someone deletes it. */
public final class KeptNode extends Resource implements AutoCloseable {
  private KeptNode(Connection connection, long handle) {
    super(connection, handle, Native::covey_registration_release);
  }

  static Call<KeptNode> keep(Connection connection, String path, byte[] data) {
    return Call.yielding(
        (queue, tag, out) ->
            Native.covey_client_keep(
                connection.handle, Abi.utf8(path), data, Call.JOIN_TIMEOUT_MILLIS, queue, tag, out),
        Native::covey_request_take_registration,
        (handle, result) -> new KeptNode(connection, handle));
  }

  /**
   * Replaces the node's data, for this session and all later ones.
   *
   * @throws OutcomeUnknownException if the client is cut off, in which case it goes on trying
   */
  public void set(byte[] data) {
    connection.run(change(data));
  }

  /** Deletes the node. If the client is cut off, the node is deleted in the background. */
  @Override
  public void close() {
    closeWith(this::withdraw);
  }

  /** Does what {@link #set} does, without blocking. */
  public CompletableFuture<Void> setAsync(byte[] data) {
    return connection.submit(change(data));
  }

  /** Does what {@link #close} does, without blocking. */
  public CompletableFuture<Void> closeAsync() {
    return closeAsyncWith(this::withdraw);
  }

  private Call<Void> change(byte[] data) {
    return Call.of(
        (queue, tag, out) -> Native.covey_registration_set_data(handle, data, queue, tag, out));
  }

  private int withdraw(long queue, long tag, long[] outRequest) {
    return Native.covey_registration_withdraw(handle, queue, tag, outRequest);
  }
}
