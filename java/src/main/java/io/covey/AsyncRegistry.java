package io.covey;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The calls of a {@link Registry}, in a form that returns futures. */
public final class AsyncRegistry {
  private final Connection connection;
  private final RegistryCalls calls;

  AsyncRegistry(Connection connection, String root) {
    this.connection = connection;
    calls = new RegistryCalls(connection, root);
  }

  /** Does what {@link Registry#register(String, String, int)} does, without blocking. */
  public CompletableFuture<Registration> register(String name, String address, int port) {
    return register(name, address, port, Map.of());
  }

  /** Does what {@link Registry#register(String, String, int, Map)} does, without blocking. */
  public CompletableFuture<Registration> register(
      String name, String address, int port, Map<String, String> meta) {
    return register(new Instance(name, "", address, port, meta));
  }

  /** Does what {@link Registry#register(Instance)} does, without blocking. */
  public CompletableFuture<Registration> register(Instance instance) {
    return connection.submit(calls.register(instance));
  }

  /** Does what {@link Registry#register(Instance, RegisterOption...)} does, without blocking. */
  public CompletableFuture<Registration> register(Instance instance, RegisterOption... options) {
    return connection.submit(calls.register(instance, options));
  }

  /** Does what {@link Registry#watch} does, without blocking. */
  public CompletableFuture<Peers> watch(String name) {
    return connection.submit(calls.watch(name));
  }

  /** Does what {@link Registry#services} does, without blocking. */
  public CompletableFuture<List<String>> services() {
    return connection.submit(calls.services());
  }
}
