package io.covey;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/**
 * An instance's entry in the registry. The client creates it again after a session ends.
 *
 * <p>A change is made in place, and returns once the entry shows it. If the client is cut off, the
 * call throws {@link OutcomeUnknownException}, and the client goes on trying.
 */
public final class Registration extends Resource implements AutoCloseable {
  private final String id;

  Registration(Connection connection, long handle, String id) {
    super(connection, handle, Native::covey_registration_release);
    this.id = id;
  }

  /** Returns the instance's id. */
  public String id() {
    return id;
  }

  /** Replaces the instance's metadata. Peers never see the instance vanish. */
  public void update(Map<String, String> meta) {
    connection.run(change(Objects.requireNonNull(meta, "meta"), Native.COVEY_UNCHANGED));
  }

  /** Replaces the metadata, and enables or disables the instance, in one step. */
  public void update(Map<String, String> meta, boolean enabled) {
    connection.run(change(Objects.requireNonNull(meta, "meta"), enabled ? 1 : 0));
  }

  /** Shows or hides the instance. A disabled instance keeps its entry and its id. */
  public void setEnabled(boolean enabled) {
    connection.run(change(null, enabled ? 1 : 0));
  }

  /** Removes the entry. If the client is cut off, the entry is removed in the background. */
  @Override
  public void close() {
    closeWith(this::withdraw);
  }

  /** Does what {@link #update(Map)} does, without blocking. */
  public CompletableFuture<Void> updateAsync(Map<String, String> meta) {
    return connection.submit(change(Objects.requireNonNull(meta, "meta"), Native.COVEY_UNCHANGED));
  }

  /** Does what {@link #update(Map, boolean)} does, without blocking. */
  public CompletableFuture<Void> updateAsync(Map<String, String> meta, boolean enabled) {
    return connection.submit(change(Objects.requireNonNull(meta, "meta"), enabled ? 1 : 0));
  }

  /** Does what {@link #setEnabled} does, without blocking. */
  public CompletableFuture<Void> setEnabledAsync(boolean enabled) {
    return connection.submit(change(null, enabled ? 1 : 0));
  }

  /** Does what {@link #close} does, without blocking. */
  public CompletableFuture<Void> closeAsync() {
    return closeAsyncWith(this::withdraw);
  }

  /** Null metadata stays as it is. */
  private Call<Void> change(Map<String, String> meta, int enabled) {
    return Call.of(
        (queue, tag, out) -> {
          try (NativeArguments arguments = new NativeArguments()) {
            long changed =
                meta == null ? Abi.NULL : arguments.instance(new Instance("", "", "", 0, meta));
            return Native.covey_registration_update(handle, changed, enabled, queue, tag, out);
          }
        });
  }

  private int withdraw(long queue, long tag, long[] outRequest) {
    return Native.covey_registration_withdraw(handle, queue, tag, outRequest);
  }
}
