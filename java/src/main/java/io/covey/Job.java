package io.covey;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * A hold on one job of a {@link JobQueue}. Only {@link #finish} removes the job. Closing the job
 * without that puts it back, and so does losing the hold.
 *
 * <pre>{@code
 * try (Job job = jobs.take(Covey.FOREVER)) {
 *   send(job.data()); // If this throws, the job goes back.
 *   job.finish();
 * }
 * }</pre>
 */
public final class Job extends Hold {
  private final byte[] data;
  private final int attempts;

  Job(Connection connection, long handle, long result) {
    super(connection, handle, ZnodeCalls.path(result));
    byte[] stored = Native.covey_result_data(result);
    data = stored != null ? stored : new byte[0];
    attempts = (int) Native.covey_result_count(result);
  }

  /** Returns the job's data. The array is not copied. */
  public byte[] data() {
    return data;
  }

  /** Returns the job's data decoded as UTF-8. */
  public String text() {
    return Abi.string(data);
  }

  /** Returns how many times the job has been taken, including this time. */
  public int attempts() {
    return attempts;
  }

  /**
   * Removes the job from its queue, and closes this hold. An interrupt does not prevent that.
   *
   * @throws LockLostException if the hold was lost or closed, so another worker may get the job
   */
  public void finish() {
    end(this::remove);
  }

  /** Does what {@link #finish} does, without blocking. */
  public CompletableFuture<Void> finishAsync() {
    return endAsync(this::remove);
  }

  /**
   * Puts the job back, to be taken after a delay of your choice, and closes this hold.
   *
   * @throws LockLostException if the hold was lost or closed
   */
  public void retry(Duration delay) {
    end(putBack(delay));
  }

  /** Does what {@link #retry} does, without blocking. */
  public CompletableFuture<Void> retryAsync(Duration delay) {
    return endAsync(putBack(delay));
  }

  private int remove(long queue, long tag, long[] outRequest) {
    return Native.covey_job_finish(handle, queue, tag, outRequest);
  }

  private Call.Starter putBack(Duration delay) {
    long millis = JobCalls.delayMillis(delay);
    return (queue, tag, out) -> Native.covey_job_retry(handle, millis, queue, tag, out);
  }

  private void end(Call.Starter ending) {
    if (!beginClosing()) {
      throw new LockLostException(RELEASED);
    }
    try {
      Call.of(ending).runUninterruptibly(connection.completions);
    } finally {
      discard();
    }
  }

  private CompletableFuture<Void> endAsync(Call.Starter ending) {
    return beginClosing()
        ? submitAndDiscard(ending)
        : CompletableFuture.failedFuture(new LockLostException(RELEASED));
  }
}
