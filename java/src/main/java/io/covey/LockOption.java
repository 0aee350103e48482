package io.covey;

import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;

/**
 * How to take a lock; see {@link Client#lock(java.util.List, java.time.Duration, LockOption...)}.
 */
public final class LockOption {
  private static final long NO_OWNER = 0;
  private static final long CALLING_THREAD = Long.MIN_VALUE;

  /** These owners are negative, so that none is a thread's id. */
  private static final AtomicLong LAST_OWNER = new AtomicLong();

  /** Takes the read side, which any number of processes may hold at once. */
  public static final LockOption SHARED = new LockOption(Native.COVEY_LOCK_SHARED, "", NO_OWNER);

  /**
   * Lets this thread take the lock again with this option. Each call gives a hold of its own, and
   * the lock is free once all are closed. Futures have no thread, so they use {@link #newOwner}.
   */
  public static final LockOption REENTRANT = new LockOption(0, "", CALLING_THREAD);

  final int flags;
  final String name;
  final long owner;

  private LockOption(int flags, String name, long owner) {
    this.flags = flags;
    this.name = name;
    this.owner = owner;
  }

  /** Sets the name that {@link Client#contenders} shows, instead of the client's holder name. */
  public static LockOption name(String name) {
    return new LockOption(0, Objects.requireNonNull(name, "name"), NO_OWNER);
  }

  /**
   * Returns an option that makes a lock reentrant for all calls that pass this same option, from
   * any thread.
   */
  public static LockOption newOwner() {
    return new LockOption(0, "", LAST_OWNER.decrementAndGet());
  }

  /** Merges the options of a call. The thread is null if the call returns a future. */
  static LockOption merge(Thread caller, LockOption... options) {
    int flags = 0;
    String name = "";
    long owner = NO_OWNER;
    for (LockOption option : options) {
      flags |= option.flags;
      name = option.name.isEmpty() ? name : option.name;
      owner = option.owner == NO_OWNER ? owner : option.owner;
    }
    if (owner == CALLING_THREAD && caller == null) {
      throw new IllegalArgumentException(
          "a future has no thread, so pass LockOption.newOwner() instead of REENTRANT");
    }
    return new LockOption(flags, name, owner == CALLING_THREAD ? caller.getId() : owner);
  }
}
