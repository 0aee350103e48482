package io.covey;

import static io.covey.Abi.utf8;

/** One operation of a transaction; see {@link Writes#transaction(java.util.List)}. */
public final class Op {
  private interface Adder {
    int add(long transaction, byte[] path, NativeArguments arguments);
  }

  private final byte[] path;
  private final Adder adder;

  private Op(String path, Adder adder) {
    this.path = utf8(path);
    this.adder = adder;
  }

  /** Creates a node. Its result has the path and the stat. */
  public static Op create(String path, byte[] data, CreateOption... options) {
    CreateOption merged = CreateOption.merge(options);
    return new Op(
        path,
        (to, node, arguments) ->
            Native.covey_transaction_add_create(
                to, node, data, merged.flags, merged.ttlMillis, arguments.acl(merged.acl)));
  }

  /** Replaces a node's data. Its result has the stat. */
  public static Op set(String path, byte[] data) {
    return set(path, data, Covey.ANY_VERSION);
  }

  /** Replaces a node's data if it has this version. Its result has the stat. */
  public static Op set(String path, byte[] data, int version) {
    return new Op(
        path, (to, node, arguments) -> Native.covey_transaction_add_set(to, node, data, version));
  }

  /** Deletes a node. */
  public static Op delete(String path) {
    return delete(path, Covey.ANY_VERSION);
  }

  /** Deletes a node if it has this version. */
  public static Op delete(String path, int version) {
    return new Op(
        path, (to, node, arguments) -> Native.covey_transaction_add_delete(to, node, version));
  }

  /** Requires that a node exists and has this version. A check counts as a write. */
  public static Op check(String path, int version) {
    return new Op(
        path, (to, node, arguments) -> Native.covey_transaction_add_check(to, node, version));
  }

  /** Reads a node. Its result has the data and the stat. */
  public static Op get(String path) {
    return new Op(path, (to, node, arguments) -> Native.covey_transaction_add_get(to, node));
  }

  /** Lists a node's children. Its result has their names. */
  public static Op children(String path) {
    return new Op(path, (to, node, arguments) -> Native.covey_transaction_add_children(to, node));
  }

  int addTo(long transaction, NativeArguments arguments) {
    return adder.add(transaction, path, arguments);
  }
}
