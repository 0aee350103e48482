package io.covey;


import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The settings of a cluster, which {@link LocalCluster#builder} returns. A builder is not
 * thread-safe.
 */
public final class ClusterBuilder {
  private final Map<String, String> options = new HashMap<>();
  private final Map<String, String> settings = new LinkedHashMap<>();

  ClusterBuilder() {}

  /** Sets the number of voters. The default is three. */
  public ClusterBuilder servers(int count) {
    options.put("servers", Integer.toString(count));
    return this;
  }

  /** Sets the number of observers, which do not vote. The default is none. */
  public ClusterBuilder observers(int count) {
    options.put("observers", Integer.toString(count));
    return this;
  }

  /**
   * Sets the directory for the servers' files, which are then kept after the cluster closes. By
   * default the files are temporary.
   */
  public ClusterBuilder directory(Path directory) {
    options.put("directory", directory.toString());
    return this;
  }

  /** Sets the {@code covey} program to run instead of the one in this jar. */
  public ClusterBuilder executable(Path executable) {
    options.put("executable", executable.toAbsolutePath().toString());
    return this;
  }

  /** Adds a line to every server's zoo.cfg. */
  public ClusterBuilder setting(String key, String value) {
    settings.put(key, value);
    return this;
  }

  /**
   * Starts the cluster, and returns once every server is serving. If a server fails, the
   * exception's message includes its log.
   */
  public LocalCluster start() {
    NativeLoader.loadLibrary();
    options.computeIfAbsent("executable", name -> NativeLoader.server().toString());
    try (NativeArguments arguments = new NativeArguments()) {
      return LocalCluster.launch(arguments.options(options, settings));
    }
  }
}
