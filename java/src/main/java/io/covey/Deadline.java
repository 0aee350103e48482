package io.covey;

import java.time.Duration;

/** The end of a wait that is made in slices. */
final class Deadline {
  private final long startNanos = System.nanoTime();
  private final long timeoutMillis;

  Deadline(Duration timeout) {
    timeoutMillis = Abi.millis(timeout);
  }

  boolean hasPassed() {
    return sliceMillis() == 0;
  }

  long sliceMillis() {
    if (timeoutMillis == Native.COVEY_FOREVER) {
      return Call.SLICE_MILLIS;
    }
    long elapsedMillis = (System.nanoTime() - startNanos) / 1_000_000;
    return Math.max(0, Math.min(Call.SLICE_MILLIS, timeoutMillis - elapsedMillis));
  }
}
