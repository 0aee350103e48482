package io.covey;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;

/** An owner's check of its instance, and how often to run it. */
record HealthCheck(Callable<Boolean> isHealthy, Duration interval) {
  /** A pass counts for this many intervals, so that a check that hangs hides the instance. */
  private static final int INTERVALS_PER_PASS = 3;

  HealthCheck {
    Objects.requireNonNull(isHealthy, "isHealthy");
    if (Abi.millis(interval) <= 0) {
      throw new IllegalArgumentException("a health check needs a positive, finite interval");
    }
  }

  /** Starts a thread that ends within one interval of the registration. */
  void start(Registration registration) {
    EventLoop.startDaemon("covey-health", () -> repeat(registration));
  }

  private void repeat(Registration registration) {
    long millis = Abi.millis(interval);
    boolean hasThrown = false;
    while (!registration.isClosed() && !registration.connection.isClosed()) {
      boolean passed = false;
      try {
        passed = isHealthy.call();
        hasThrown = false;
      } catch (Throwable thrown) { // The check must go on, or the instance would never come back.
        if (!hasThrown) {
          Log.LOGGER.log(
              Level.WARNING, "The health check of " + registration.id() + " threw", thrown);
        }
        hasThrown = true;
      }
      Native.covey_registration_report_health(
          registration.handle, passed ? INTERVALS_PER_PASS * millis : 0, Abi.NULL, 0, null);
      Thread.interrupted(); // The check may have left this thread interrupted.
      LockSupport.parkNanos(interval.toNanos());
    }
  }
}
