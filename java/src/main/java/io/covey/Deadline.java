package io.covey;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** The end of a wait. */
final class Deadline {
  static final Deadline NEVER = new Deadline(Covey.FOREVER);

  /** Native waits cannot be interrupted, so they are made in slices. */
  private static final long SLICE_MILLIS = 50;

  private final long startNanos = System.nanoTime();
  private final long timeoutMillis;

  Deadline(Duration timeout) {
    timeoutMillis = Abi.millis(timeout);
  }

  boolean hasPassed() {
    return remainingMillis() == 0;
  }

  /** Returns a future that completes at the deadline. Completing it earlier frees its timer. */
  CompletableFuture<Void> timer() {
    CompletableFuture<Void> passed = new CompletableFuture<>();
    return timeoutMillis == Native.COVEY_FOREVER
        ? passed
        : passed.completeOnTimeout(null, remainingMillis(), TimeUnit.MILLISECONDS);
  }

  long sliceMillis() {
    return Math.min(SLICE_MILLIS, remainingMillis());
  }

  long remainingMillis() {
    if (timeoutMillis == Native.COVEY_FOREVER) {
      return Long.MAX_VALUE;
    }
    return Math.max(0, timeoutMillis - (System.nanoTime() - startNanos) / 1_000_000);
  }
}
