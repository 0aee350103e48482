package io.covey;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The calls of {@link Writes}, in a form that returns futures. Cancelling a future does not undo
 * its write.
 */
public sealed class AsyncWrites permits AsyncClient {
  final Connection connection;
  final ZnodeCalls znodes;

  AsyncWrites(Connection connection, Hold fence) {
    this.connection = connection;
    znodes = new ZnodeCalls(connection, fence);
  }

  /** Does what {@link Writes#create(String, CreateOption...)} does, without blocking. */
  public CompletableFuture<String> create(String path, CreateOption... options) {
    return create(path, new byte[0], options);
  }

  /** Does what {@link Writes#create(String, byte[], CreateOption...)} does, without blocking. */
  public CompletableFuture<String> create(String path, byte[] data, CreateOption... options) {
    return connection.submit(znodes.create(path, data, options));
  }

  /** Does what {@link Writes#set(String, byte[])} does, without blocking. */
  public CompletableFuture<Stat> set(String path, byte[] data) {
    return set(path, data, Covey.ANY_VERSION);
  }

  /** Does what {@link Writes#set(String, byte[], int)} does, without blocking. */
  public CompletableFuture<Stat> set(String path, byte[] data, int version) {
    return connection.submit(znodes.set(path, data, version));
  }

  /** Does what {@link Writes#put} does, without blocking. Later calls may overtake its steps. */
  public CompletableFuture<Stat> put(String path, byte[] data) {
    return connection.submit(znodes.put(path, data));
  }

  /** Returns a counter as {@link Writes#counter} does, in a form that returns futures. */
  public AsyncCounter counter(String path) {
    return new AsyncCounter(znodes, path);
  }

  /** Does what {@link Writes#delete(String)} does, without blocking. */
  public CompletableFuture<Void> delete(String path) {
    return delete(path, Covey.ANY_VERSION);
  }

  /** Does what {@link Writes#delete(String, int)} does, without blocking. */
  public CompletableFuture<Void> delete(String path, int version) {
    return connection.submit(znodes.delete(path, version));
  }

  /**
   * Does what {@link Writes#deleteRecursively(String)} does, without blocking. Later calls may
   * overtake its steps.
   */
  public CompletableFuture<Void> deleteRecursively(String path) {
    return deleteRecursively(path, Covey.ANY_VERSION);
  }

  /** Does what {@link Writes#deleteRecursively(String, int)} does, without blocking. */
  public CompletableFuture<Void> deleteRecursively(String path, int version) {
    return connection.submit(znodes.deleteRecursively(path, version));
  }

  /** Does what {@link Writes#transaction(List)} does, without blocking. */
  public CompletableFuture<List<OpResult>> transaction(Op... operations) {
    return transaction(List.of(operations));
  }

  /** Does what {@link Writes#transaction(List)} does, without blocking. */
  public CompletableFuture<List<OpResult>> transaction(List<Op> operations) {
    return connection.submit(znodes.transaction(operations));
  }
}
