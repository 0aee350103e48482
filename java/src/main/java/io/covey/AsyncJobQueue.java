package io.covey;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** The calls of a {@link JobQueue}, in a form that returns futures. */
public final class AsyncJobQueue {
  private final Connection connection;
  private final JobCalls calls;

  AsyncJobQueue(Connection connection, String path) {
    this.connection = connection;
    calls = new JobCalls(connection, path);
  }

  /** Does what {@link JobQueue#put(byte[])} does, without blocking. */
  public CompletableFuture<Void> put(byte[] data) {
    return put(data, 0, Duration.ZERO);
  }

  /** Does what {@link JobQueue#put(byte[], int, Duration)} does, without blocking. */
  public CompletableFuture<Void> put(byte[] data, int priority, Duration delay) {
    return connection.submit(calls.put(data, priority, delay));
  }

  /**
   * Does what {@link JobQueue#take} does, without blocking. Cancelling the future ends the wait.
   */
  public CompletableFuture<Job> take(Duration timeout) {
    return connection.submit(calls.take(timeout));
  }

  /** Does what {@link JobQueue#size} does, without blocking. */
  public CompletableFuture<Long> size() {
    return connection.submit(calls.size());
  }
}
