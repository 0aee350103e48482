package io.covey;

import java.util.List;

/**
 * The writes that a hold can fence. A {@link Client} has them, and {@link Client#fenced} returns
 * fenced ones. Each write is applied once, even across reconnections.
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
   * @throws NodeExistsException if the node already exists
   * @throws NoNodeException if the parent is missing and {@link CreateOption#PARENTS} is not given
   */
  public String create(String path, byte[] data, CreateOption... options) {
    return connection.run(znodes.create(path, data, options));
  }

  /** Replaces a node's data. */
  public Stat set(String path, byte[] data) {
    return set(path, data, Covey.ANY_VERSION);
  }

  /**
   * Replaces a node's data if the node has this version.
   *
   * @throws ConflictException if the node has another version
   */
  public Stat set(String path, byte[] data, int version) {
    return connection.run(znodes.set(path, data, version));
  }

  /** Replaces a node's data, or creates the node and its parents. */
  public Stat put(String path, byte[] data) {
    return connection.run(znodes.put(path, data));
  }

  /** Returns the counter at a path, which need not exist yet. */
  public Counter counter(String path) {
    return new Counter(znodes, path);
  }

  /**
   * Deletes a node.
   *
   * @throws NotEmptyException if the node has children
   */
  public void delete(String path) {
    delete(path, Covey.ANY_VERSION);
  }

  /** Deletes a node if it has this version. */
  public void delete(String path, int version) {
    connection.run(znodes.delete(path, version));
  }

  /**
   * Deletes a node and its descendants. This is not atomic: nodes that were deleted before a
   * failure stay deleted.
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

  /** Runs the operations as {@link #transaction(List)} does. */
  public List<OpResult> transaction(Op... operations) {
    return transaction(List.of(operations));
  }

  /**
   * Runs a list of writes or a list of reads, which cannot be mixed. Writes are applied together or
   * not at all, and this throws the failure of the first write that fails, with its {@link
   * CoveyException#failedOperation}. Reads all see one point in the history, and each has its own
   * status in its result.
   */
  public List<OpResult> transaction(List<Op> operations) {
    return connection.run(znodes.transaction(operations));
  }
}
