package io.covey;

import java.time.Duration;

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
