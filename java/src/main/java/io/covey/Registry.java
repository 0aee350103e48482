package io.covey;

import static io.covey.Abi.utf8;

import io.covey.ViewEntries.Entry;
import java.util.List;
import java.util.Map;

/** Services and their running instances, in the layout of Curator's {@code ServiceDiscovery}. */
public final class Registry {
  static final String DEFAULT_ROOT = "/services";

  private final Connection connection;
  private final String root;

  Registry(Connection connection, String root) {
    this.connection = connection;
    this.root = root;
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
    return connection.run(Registration.register(connection, root, instance));
  }

  /** Opens a view of a service's instances, sorted by id. */
  public View<List<Instance>> watch(String name) {
    Call.Starter starter =
        (queue, tag, out) ->
            Native.covey_registry_watch(
                connection.handle, utf8(root), utf8(name), Call.TRY_ONCE, queue, tag, out);
    return connection.run(
        View.open(connection, starter, all -> all.stream().map(Entry::instance).toList()));
  }
}
