package io.covey;

import java.time.Duration;

/**
 * A queue of jobs, with priorities and delays. One worker at a time holds a job, and the job comes
 * back if that worker dies. A job may therefore run more than once.
 */
public final class JobQueue {
  private final Connection connection;
  private final JobCalls calls;

  JobQueue(Connection connection, String path) {
    this.connection = connection;
    calls = new JobCalls(connection, path);
  }

  /** Adds a job with priority 0 and no delay. */
  public void put(byte[] data) {
    put(data, 0, Duration.ZERO);
  }

  /**
   * Adds a job.
   *
   * @param priority from -1000 to 1000; jobs with a higher priority are taken first
   * @param delay how long it is until a worker may take the job
   */
  public void put(byte[] data, int priority, Duration delay) {
    connection.run(calls.put(data, priority, delay));
  }

  /**
   * Waits for a job. Call {@link Job#finish} when its work is done.
   *
   * @throws TimedOutException if no job is free in time
   */
  public Job take(Duration timeout) {
    return connection.run(calls.take(timeout));
  }

  /** Counts the jobs that are waiting, delayed or held. */
  public long size() {
    return connection.run(calls.size());
  }
}
