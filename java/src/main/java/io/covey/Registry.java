package io.covey;

import java.util.List;
import java.util.Map;

/** Services and their running instances, in the layout of Curator's {@code ServiceDiscovery}. */
public final class Registry {
  private final RecipeCalls calls;
  private final String root;

  Registry(RecipeCalls calls, String root) {
    this.calls = calls;
    this.root = root;
  }

  /** Lists an instance under a random id, until the registration or the client is closed. */
  public Registration register(String name, String address, int port) {
    return register(name, address, port, Map.of());
  }

  /** Lists an instance with metadata. */
  public Registration register(String name, String address, int port, Map<String, String> meta) {
    return register(new Instance(name, "", address, port, meta));
  }

  /** Lists an instance. If another session has its id, this waits 30 seconds for that to go. */
  public Registration register(Instance instance) {
    return calls.connection().run(calls.register(root, instance));
  }

  /** A live list of a service's instances, in the order of their ids. */
  public View<List<Instance>> watch(String name) {
    return calls.connection().run(calls.watchService(root, name));
  }
}
