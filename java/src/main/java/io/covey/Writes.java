package io.covey;

import java.util.List;

/**
 * The writes that a hold can fence: a {@link Client}'s own, or those of {@link Client#fenced}. Each
 * is applied once, across reconnections too.
 */
public sealed class Writes permits Client {
  final Connection connection;
  final ZnodeCalls znodes;

  Writes(Connection connection, Hold fence) {
    this.connection = connection;
    znodes = new ZnodeCalls(connection, fence);
  }

  /** Creates an empty node, and returns its path. */
  public String create(String path, CreateOption... options) {
    return create(path, new byte[0], options);
  }

  /**
   * Creates a node, and returns its path.
   *
   * @throws NodeExistsException if there is one
   * @throws NoNodeException if its parent is missing, without {@link CreateOption#PARENTS}
   */
  public String create(String path, byte[] data, CreateOption... options) {
    return connection.run(znodes.create(path, data, options));
  }

  /** Replaces a node's data. */
  public Stat set(String path, byte[] data) {
    return set(path, data, Covey.ANY_VERSION);
  }

  /**
   * Replaces a node's data if it has this version.
   *
   * @throws ConflictException if it has another
   */
  public Stat set(String path, byte[] data, int version) {
    return connection.run(znodes.set(path, data, version));
  }

  /**
   * Deletes a node.
   *
   * @throws NotEmptyException if it has children
   */
  public void delete(String path) {
    delete(path, Covey.ANY_VERSION);
  }

  /** Deletes a node if it has this version. */
  public void delete(String path, int version) {
    connection.run(znodes.delete(path, version));
  }

  /**
   * Deletes a node and its descendants. It is not atomic: what went before a failure stays deleted.
   *
   * @throws NotEmptyException if a node is added to the branch meanwhile
   */
  public void deleteRecursively(String path) {
    deleteRecursively(path, Covey.ANY_VERSION);
  }

  /** Deletes a node and its descendants if the node has this version. */
  public void deleteRecursively(String path, int version) {
    connection.run(znodes.deleteRecursively(path, version));
  }

  /** As {@link #transaction(List)}. */
  public List<OpResult> transaction(Op... operations) {
    return transaction(List.of(operations));
  }

  /**
   * Applies writes all or none, and throws the failure of the first that fails. Or makes reads that
   * see one point in the history, and fail one by one in their results. The two cannot be mixed.
   */
  public List<OpResult> transaction(List<Op> operations) {
    return connection.run(znodes.transaction(operations));
  }
}
