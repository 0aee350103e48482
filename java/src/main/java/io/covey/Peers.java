package io.covey;

import static io.covey.Abi.utf8;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * A view of a service's enabled and healthy instances, sorted by id. A pick asks no server. It
 * skips instances that are marked down, and is empty if none is left.
 */
public final class Peers extends View<List<Instance>> {
  private static final Duration DEFAULT_DOWN_TIME = Duration.ofSeconds(30);

  Peers(Connection connection, long handle) {
    super(
        connection,
        handle,
        ViewEntries.byPath(
            entry -> Instance.read(Native.covey_entry_instance(entry)),
            instances -> List.copyOf(instances.values())));
  }

  /** Picks the instances in turn. */
  public Optional<Instance> pick() {
    return pick(Native.COVEY_PICK_IN_TURN, "");
  }

  /** Picks an instance at random. */
  public Optional<Instance> pickRandom() {
    return pick(Native.COVEY_PICK_RANDOM, "");
  }

  /** Picks at random, in proportion to the metadata's {@code weight}, which is 1 by default. */
  public Optional<Instance> pickWeighted() {
    return pick(Native.COVEY_PICK_WEIGHTED, "");
  }

  /**
   * Picks the same instance for a key in every process. When an instance comes or goes, only the
   * keys that it gains or loses move.
   */
  public Optional<Instance> pickByKey(String key) {
    return pick(Native.COVEY_PICK_BY_KEY, key);
  }

  /** Makes this view's picks skip an instance for 30 seconds. */
  public void markDown(Instance instance) {
    markDown(instance, DEFAULT_DOWN_TIME);
  }

  /** Makes this view's picks skip an instance for a while. Zero ends that at once. */
  public void markDown(Instance instance, Duration duration) {
    Abi.check(Native.covey_view_mark_down(handle, utf8(instance.id()), Abi.millis(duration)));
  }

  private Optional<Instance> pick(int strategy, String key) {
    long[] instance = new long[1];
    int status = Native.covey_view_pick(handle, strategy, utf8(key), instance);
    if (status == Native.COVEY_NO_NODE) {
      return Optional.empty();
    }
    Abi.check(status);
    try {
      return Optional.of(Instance.read(instance[0]));
    } finally {
      Native.covey_instance_release(instance[0]);
    }
  }
}
