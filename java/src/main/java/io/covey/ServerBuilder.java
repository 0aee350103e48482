package io.covey;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The settings of an embedded server, which {@link Server#builder} returns. A builder may be
 * reused, but it is not thread-safe.
 */
public final class ServerBuilder {
  private final Map<String, String> settings = new LinkedHashMap<>();
  private byte[] configFile;

  ServerBuilder() {}

  /** Sets the directory that holds the server's data. It is created if it is missing. */
  public ServerBuilder dataDirectory(Path directory) {
    return setting("dataDir", directory.toString());
  }

  /** Makes the server the member that the setting {@code server.<id>} describes. */
  public ServerBuilder id(int id) {
    return setting("myid", Integer.toString(id));
  }

  /** Reads a zoo.cfg. The builder's other settings override it. */
  public ServerBuilder configFile(Path file) {
    configFile = Abi.terminated(file.toString());
    return this;
  }

  /** Sets any key of zoo.cfg. A {@code clientPort} of 0 picks a free port. */
  public ServerBuilder setting(String key, String value) {
    settings.put(key, value);
    return this;
  }

  /**
   * Starts the server, and returns once it has recovered its data and bound its ports. This does
   * not wait for a quorum, so one thread can start several members.
   *
   * @throws CoveyException with {@link Status#BAD_CONFIG} if a setting is not valid, or {@link
   *     Status#SERVER_FAILED} if a port or the directory cannot be used
   */
  public Server start() {
    NativeLoader.loadLibrary();
    try (NativeArguments arguments = new NativeArguments()) {
      return Server.start(configFile, arguments.options(Map.of(), settings));
    }
  }
}
