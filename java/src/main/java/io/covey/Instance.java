package io.covey;

import static io.covey.Abi.string;

import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * One running copy of a service.
 *
 * @param name the name of the service
 * @param id an id that is unique within the service; if it is empty, registering picks a random one
 * @param address its host name or IP address
 * @param port its port
 * @param meta anything else that its users should know
 */
public record Instance(String name, String id, String address, int port, Map<String, String> meta) {
  /** Copies the metadata. */
  public Instance {
    Objects.requireNonNull(name, "name");
    Objects.requireNonNull(id, "id");
    Objects.requireNonNull(address, "address");
    meta = Collections.unmodifiableMap(new TreeMap<>(Map.copyOf(meta)));
  }

  static Instance read(long instance) {
    Map<String, String> meta = new TreeMap<>();
    for (long index = 0; index < Native.covey_instance_meta_count(instance); index++) {
      meta.put(
          string(Native.covey_instance_meta_key(instance, index)),
          string(Native.covey_instance_meta_value(instance, index)));
    }
    return new Instance(
        string(Native.covey_instance_name(instance)),
        string(Native.covey_instance_id(instance)),
        string(Native.covey_instance_address(instance)),
        Native.covey_instance_port(instance),
        meta);
  }
}
