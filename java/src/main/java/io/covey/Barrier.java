package io.covey;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Membership of a double barrier that every party has entered. The parties leave together. */
public final class Barrier extends Resource implements AutoCloseable {
  private final long timeoutMillis;

  private Barrier(Connection connection, long handle, Duration timeout) {
    super(connection, handle, Native::covey_barrier_release);
    timeoutMillis = Abi.millis(timeout);
  }

  static Call<Barrier> enter(Connection connection, String path, int parties, Duration timeout) {
    return Call.yielding(
        (queue, tag, out) ->
            Native.covey_barrier_enter(
                connection.handle, Abi.utf8(path), parties, Abi.millis(timeout), queue, tag, out),
        Native::covey_request_take_barrier,
        (barrier, result) -> new Barrier(connection, barrier, timeout));
  }

  /**
   * Waits until every party is leaving, within the timeout that was given on entering. This member
   * has left, whatever the outcome.
   *
   * @throws TimedOutException if some party is still inside
   */
  @Override
  public void close() {
    if (beginClosing()) {
      try {
        connection.run(leave());
      } finally {
        discard();
      }
    }
  }

  /** Leaves the barrier as {@link #close} does, without blocking. */
  public CompletableFuture<Void> closeAsync() {
    if (!beginClosing()) {
      return CompletableFuture.completedFuture(null);
    }
    CompletableFuture<Void> left = connection.submit(leave());
    left.whenComplete((nothing, failure) -> discard());
    return left;
  }

  /** Leaves without waiting for the other members. This suits a member whose work has failed. */
  public void withdraw() {
    discard();
  }

  private Call<Void> leave() {
    return Call.waiting(
        (queue, tag, out) -> Native.covey_barrier_leave(handle, timeoutMillis, queue, tag, out));
  }
}
