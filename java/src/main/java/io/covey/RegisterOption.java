package io.covey;

import java.time.Duration;
import java.util.concurrent.Callable;

/** How to register an instance; see {@link Registry#register(Instance, RegisterOption...)}. */
public final class RegisterOption {
  /** Hides the instance from its peers until {@link Registration#setEnabled} is called. */
  public static final RegisterOption DISABLED =
      new RegisterOption(Native.COVEY_INSTANCE_DISABLED, null);

  /**
   * Also writes the metadata as a {@code HashMap} in Curator's payload. Every Curator client of the
   * service must expect that type.
   */
  public static final RegisterOption MAP_PAYLOAD =
      new RegisterOption(Native.COVEY_INSTANCE_MAP_PAYLOAD, null);

  /**
   * Also writes the metadata and the status as Spring Cloud Zookeeper does. Every Curator client of
   * the service must expect that type.
   */
  public static final RegisterOption SPRING_PAYLOAD =
      new RegisterOption(Native.COVEY_INSTANCE_SPRING_PAYLOAD, null);

  final int flags;
  final HealthCheck check;

  private RegisterOption(int flags, HealthCheck check) {
    this.flags = flags;
    this.check = check;
  }

  /**
   * Runs a health check on a thread of its own, at once and then after each interval. Peers see the
   * instance only while the check returns true. The instance is also hidden if the check throws, or
   * has not passed for three intervals.
   */
  public static RegisterOption check(Callable<Boolean> isHealthy, Duration interval) {
    return new RegisterOption(Native.COVEY_INSTANCE_CHECKED, new HealthCheck(isHealthy, interval));
  }

  static RegisterOption merge(RegisterOption... options) {
    int flags = 0;
    HealthCheck check = null;
    for (RegisterOption option : options) {
      if (check != null && option.check != null) {
        throw new IllegalArgumentException("an instance can have only one health check");
      }
      flags |= option.flags;
      check = option.check == null ? check : option.check;
    }
    return new RegisterOption(flags, check);
  }
}
