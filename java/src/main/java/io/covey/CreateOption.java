package io.covey;

import java.time.Duration;
import java.util.List;

/**
 * An option for creating a node. With no options, a node is persistent and has the client's default
 * ACL.
 */
public final class CreateOption {
  /** The node is deleted when the session ends. */
  public static final CreateOption EPHEMERAL = flag(Native.COVEY_CREATE_EPHEMERAL);

  /** A rising number of ten digits is appended to the name. */
  public static final CreateOption SEQUENTIAL = flag(Native.COVEY_CREATE_SEQUENTIAL);

  /** The node is deleted after its last child is. */
  public static final CreateOption CONTAINER = flag(Native.COVEY_CREATE_CONTAINER);

  /**
   * Missing ancestors are created first, and they stay even if the create fails. A transaction
   * cannot use this option.
   */
  public static final CreateOption PARENTS = flag(Native.COVEY_CREATE_PARENTS);

  final int flags;
  final long ttlMillis;
  final List<Acl> acl;

  private CreateOption(int flags, long ttlMillis, List<Acl> acl) {
    this.flags = flags;
    this.ttlMillis = ttlMillis;
    this.acl = acl;
  }

  /**
   * Returns an option that deletes the node once it has been childless and unchanged for this long.
   */
  public static CreateOption ttl(Duration ttl) {
    if (Abi.millis(ttl) <= 0) {
      throw new IllegalArgumentException("a TTL must be positive and finite, not " + ttl);
    }
    return new CreateOption(0, Abi.millis(ttl), null);
  }

  /** Returns an option that gives the node this access control list. */
  public static CreateOption acl(List<Acl> acl) {
    return new CreateOption(0, 0, List.copyOf(acl));
  }

  private static CreateOption flag(int flag) {
    return new CreateOption(flag, 0, null);
  }

  static CreateOption merge(CreateOption... options) {
    CreateOption merged = flag(0);
    for (CreateOption option : options) {
      merged =
          new CreateOption(
              merged.flags | option.flags,
              option.ttlMillis != 0 ? option.ttlMillis : merged.ttlMillis,
              option.acl != null ? option.acl : merged.acl);
    }
    return merged;
  }
}
