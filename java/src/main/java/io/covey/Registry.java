package io.covey;

import java.util.List;
import java.util.Map;

/** Services and their running instances, in the layout of Curator's {@code ServiceDiscovery}. */
public final class Registry implements InstanceSource {
  private final Connection connection;
  private final RegistryCalls calls;

  Registry(Connection connection, String root) {
    this.connection = connection;
    calls = new RegistryCalls(connection, root);
  }

  /** Registers an instance under a random id, until the registration or the client is closed. */
  public Registration register(String name, String address, int port) {
    return register(name, address, port, Map.of());
  }

  /** Registers an instance with metadata, under a random id. */
  public Registration register(String name, String address, int port, Map<String, String> meta) {
    return register(new Instance(name, "", address, port, meta));
  }

  /**
   * Registers an instance. If another session has registered the same id, this waits up to 30
   * seconds for that registration to end.
   */
  public Registration register(Instance instance) {
    return connection.run(calls.register(instance));
  }

  /** Registers an instance with a health check, or with other options. */
  public Registration register(Instance instance, RegisterOption... options) {
    return connection.run(calls.register(instance, options));
  }

  /** Opens a view of a service's instances, from which to pick. */
  @Override
  public Peers watch(String name) {
    return connection.run(calls.watch(name));
  }

  /** Returns the sorted names of the services that have a registered instance. */
  public List<String> services() {
    return connection.run(calls.services());
  }
}
