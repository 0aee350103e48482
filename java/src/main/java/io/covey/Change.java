package io.covey;

/**
 * A change that a {@link Feed} reports.
 *
 * @param type what happened
 * @param path the node's path
 * @param data the node's new bytes. They are null if null was written, after a deletion, and after
 *     a change of ACL.
 * @param stat the node's metadata just after the change, or null after a deletion
 */
public record Change(Type type, String path, byte[] data, Stat stat) {
  /** The kinds of change. */
  public enum Type {
    /** The node was created. */
    CREATED,
    /** The node was deleted by a client, with its session, or as an unused container or TTL node. */
    DELETED,
    /** The node's data was set. */
    DATA_CHANGED,
    /** The node's ACL was set. */
    ACL_CHANGED
  }

  /** Returns the data decoded as UTF-8, or null if the data is null. */
  public String text() {
    return Abi.string(data);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Change change
        && type == change.type
        && path.equals(change.path)
        && new Node(data, stat).equals(new Node(change.data, change.stat));
  }

  @Override
  public int hashCode() {
    return path.hashCode();
  }

  @Override
  public String toString() {
    return "Change[" + type + " " + path + "]";
  }

  static Change read(long change) {
    Type type =
        switch (Native.covey_change_type(change)) {
          case Native.COVEY_CHANGE_CREATED -> Type.CREATED;
          case Native.COVEY_CHANGE_DELETED -> Type.DELETED;
          case Native.COVEY_CHANGE_DATA_CHANGED -> Type.DATA_CHANGED;
          default -> Type.ACL_CHANGED;
        };
    return new Change(
        type,
        Abi.string(Native.covey_change_path(change)),
        Native.covey_change_data(change),
        Stat.read(Native.covey_change_stat(change)));
  }
}
