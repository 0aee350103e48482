package io.covey;

import static io.covey.Abi.terminated;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/** A cluster's settings, from {@link LocalCluster#builder}. It is for one thread. */
public final class ClusterBuilder {
  private final Map<String, String> options = new HashMap<>();
  private final Map<String, String> settings = new LinkedHashMap<>();

  ClusterBuilder() {}

  /** How many servers vote; three by default. */
  public ClusterBuilder servers(int count) {
    options.put("servers", Integer.toString(count));
    return this;
  }

  /** How many more only follow; none by default. */
  public ClusterBuilder observers(int count) {
    options.put("observers", Integer.toString(count));
    return this;
  }

  /** Where the servers keep their files, which then stay. By default they are temporary. */
  public ClusterBuilder directory(Path directory) {
    options.put("directory", directory.toString());
    return this;
  }

  /** The {@code covey} program to run instead of the one in this jar. */
  public ClusterBuilder executable(Path executable) {
    options.put("executable", executable.toAbsolutePath().toString());
    return this;
  }

  /** Adds a line to every server's zoo.cfg. */
  public ClusterBuilder setting(String key, String value) {
    settings.put(key, value);
    return this;
  }

  /** Returns once every server is serving. If one fails, the exception carries its log. */
  public LocalCluster start() {
    NativeLoader.loadLibrary();
    options.computeIfAbsent("executable", name -> NativeLoader.server().toString());
    try (NativeArguments arguments = new NativeArguments()) {
      long all = arguments.options(options);
      settings.forEach(
          (key, value) ->
              Abi.check(Native.covey_options_add_setting(all, terminated(key), terminated(value))));
      return LocalCluster.launch(all);
    }
  }
}
