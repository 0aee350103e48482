package io.covey;

/**
 * A change to a watched node.
 *
 * @param kind what happened
 * @param path the node
 */
public record WatchEvent(Kind kind, String path) {
  /** The kind of change. */
  public enum Kind {
    /** The node was created. */
    CREATED,
    /** The node was deleted. */
    DELETED,
    /** The node's data was set. */
    DATA_CHANGED,
    /** A child was created or deleted. */
    CHILDREN_CHANGED,
    /** Events may have been missed: read what you watch again. */
    READ_AGAIN
  }

  /** The constants are in the order of COVEY_WATCH_*. */
  private static final Kind[] KINDS = Kind.values();

  static WatchEvent read(long event) {
    Kind kind = KINDS[Native.covey_event_code(event) - Native.COVEY_WATCH_CREATED];
    return new WatchEvent(kind, Abi.string(Native.covey_event_text(event)));
  }
}
