package io.covey;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** {@link Writes} that return futures. Cancelling a future does not undo its write. */
public sealed class AsyncWrites permits AsyncClient {
  final Connection connection;
  final ZnodeCalls znodes;

  AsyncWrites(Connection connection, Hold fence) {
    this.connection = connection;
    znodes = new ZnodeCalls(connection, fence);
  }

  /** As {@link Writes#create(String, CreateOption...)}. */
  public CompletableFuture<String> create(String path, CreateOption... options) {
    return create(path, new byte[0], options);
  }

  /** As {@link Writes#create(String, byte[], CreateOption...)}. */
  public CompletableFuture<String> create(String path, byte[] data, CreateOption... options) {
    return connection.submit(znodes.create(path, data, options));
  }

  /** As {@link Writes#set(String, byte[])}. */
  public CompletableFuture<Stat> set(String path, byte[] data) {
    return set(path, data, Covey.ANY_VERSION);
  }

  /** As {@link Writes#set(String, byte[], int)}. */
  public CompletableFuture<Stat> set(String path, byte[] data, int version) {
    return connection.submit(znodes.set(path, data, version));
  }

  /** As {@link Writes#delete(String)}. */
  public CompletableFuture<Void> delete(String path) {
    return delete(path, Covey.ANY_VERSION);
  }

  /** As {@link Writes#delete(String, int)}. */
  public CompletableFuture<Void> delete(String path, int version) {
    return connection.submit(znodes.delete(path, version));
  }

  /** As {@link Writes#deleteRecursively(String)}. Later calls may overtake its steps. */
  public CompletableFuture<Void> deleteRecursively(String path) {
    return deleteRecursively(path, Covey.ANY_VERSION);
  }

  /** As {@link Writes#deleteRecursively(String, int)}. */
  public CompletableFuture<Void> deleteRecursively(String path, int version) {
    return connection.submit(znodes.deleteRecursively(path, version));
  }

  /** As {@link Writes#transaction(List)}. */
  public CompletableFuture<List<OpResult>> transaction(Op... operations) {
    return transaction(List.of(operations));
  }

  /** As {@link Writes#transaction(List)}. */
  public CompletableFuture<List<OpResult>> transaction(List<Op> operations) {
    return connection.submit(znodes.transaction(operations));
  }
}
