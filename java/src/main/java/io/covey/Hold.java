package io.covey;

import static io.covey.Abi.millis;
import static io.covey.Abi.utf8;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/**
 * A lock, a semaphore's permit, a leader's term, a partition or a job. Any thread may release it.
 *
 * <p>A hold is lost permanently when its node is deleted, or when the client has been cut off for
 * most of its session timeout. A running holder learns of the loss before another process can
 * acquire the hold. A frozen holder cannot, so protect important writes with {@link #token} or
 * {@link Client#fenced}.
 */
public sealed class Hold extends Resource implements AutoCloseable permits Job {
  static final String RELEASED = "the hold has been released";

  private final long token;
  private final String node;
  private CompletionStage<String> lost;

  Hold(Connection connection, long handle, String node) {
    super(connection, handle, Native::covey_hold_release);
    this.token = Native.covey_hold_token(handle);
    this.node = node;
  }

  /** The caller is null for a call that returns a future. */
  static Call<Hold> lock(
      Connection connection,
      List<String> paths,
      Duration timeout,
      Thread caller,
      LockOption... options) {
    return acquire(
        connection,
        (queue, tag, out) -> {
          LockOption how = LockOption.merge(caller, options);
          return Native.covey_lock_acquire_all(
              connection.handle,
              Abi.joined(paths),
              utf8(how.name),
              how.owner,
              millis(timeout),
              how.flags,
              queue,
              tag,
              out);
        });
  }

  static Call<Hold> semaphore(Connection connection, String path, int permits, Duration timeout) {
    return acquire(
        connection,
        (queue, tag, out) ->
            Native.covey_semaphore_acquire(
                connection.handle, utf8(path), permits, millis(timeout), queue, tag, out));
  }

  static Call<Hold> acquire(Connection connection, Call.Starter starter) {
    return Call.yielding(
        starter,
        Native::covey_request_take_hold,
        (hold, result) -> new Hold(connection, hold, ZnodeCalls.path(result)));
  }

  /** Returns the fencing token, which rises from one exclusive holder to the next. */
  public long token() {
    return token;
  }

  /** Returns the path of the node that represents this hold. */
  public String node() {
    return node;
  }

  /** Returns whether the hold is still held. This reads a clock and asks no server. */
  public boolean isHeld() {
    return Native.covey_hold_check(handle) == Native.COVEY_OK;
  }

  /** Throws {@link LockLostException} unless the hold is still held. */
  public void check() {
    if (!isHeld()) {
      throw new LockLostException(isClosed() ? RELEASED : reason());
    }
  }

  /**
   * Returns a stage that completes with the reason as soon as the hold is lost or released. A loss
   * is delivered on a thread of its own, so it never waits behind listeners or other futures.
   */
  public synchronized CompletionStage<String> lost() {
    if (lost == null) {
      lost =
          new Completion<>(awaitLoss(), connection, this::deliverLoss)
              .start()
              .exceptionally(closed -> isClosed() ? RELEASED : closed.getMessage())
              .minimalCompletionStage();
    }
    return lost;
  }

  /**
   * Releases the hold. If the client is cut off, its node is removed in the background.
   *
   * @throws LockLostException from the first call, if the hold had been lost
   */
  @Override
  public void close() {
    closeWith(this::unlock);
  }

  /** Releases the hold as {@link #close} does, without blocking. */
  public CompletableFuture<Void> closeAsync() {
    return closeAsyncWith(this::unlock);
  }

  @Override
  public String toString() {
    return "Hold[node=" + node + ", token=" + token + "]";
  }

  /** Returns the native handle that fences a write. */
  long fence() {
    if (isClosed()) {
      throw new LockLostException(RELEASED);
    }
    return handle;
  }

  private int unlock(long queue, long tag, long[] outRequest) {
    return Native.covey_hold_unlock(handle, queue, tag, outRequest);
  }

  private Call<String> awaitLoss() {
    return new Call<>(
        (queue, tag, out) -> Native.covey_hold_await_loss(handle, queue, tag, out),
        (request, result) -> Abi.string(Native.covey_result_message(result)),
        true);
  }

  private String reason() {
    try {
      return awaitLoss().runUninterruptibly(connection.completions);
    } catch (ClosedException e) {
      return RELEASED;
    }
  }

  private void deliverLoss(Runnable notification) {
    if (isClosed()) {
      connection.executor.execute(notification);
    } else {
      EventLoop.startDaemon("covey-loss", notification);
    }
  }
}
