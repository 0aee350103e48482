package io.covey;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import javax.net.SocketFactory;

/**
 * Connects to Covey, or to Apache ZooKeeper.
 *
 * <pre>{@code
 * try (Client client = Covey.connect("db1:2181,db2:2181,db3:2181/shop");
 *     Hold hold = client.lock("/locks/digest", Duration.ofSeconds(30))) {
 *   sendDigest(hold.token());
 * }
 * }</pre>
 */
public final class Covey {
  /** A timeout that never passes. */
  public static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();

  /** A version that every node matches. */
  public static final int ANY_VERSION = Native.COVEY_ANY_VERSION;

  private Covey() {}

  /**
   * Connects with the default settings.
   *
   * @param servers {@code host:port,host:port}, and optionally a path to treat as the root
   * @throws UnavailableException if no server grants a session within 15 seconds
   */
  public static Client connect(String servers) {
    return builder(servers).connect();
  }

  /** Returns a builder for a client of these servers. */
  public static ClientBuilder builder(String servers) {
    return new ClientBuilder(servers);
  }

  /**
   * Publishes a {@link ServerMXBean} for each server of a connection string, until the subscription
   * is closed. This needs no session, and it queries a server only when that server's bean is read.
   */
  public static Subscription publishServers(String servers) {
    return publishServers(servers, SocketFactory.getDefault());
  }

  /**
   * Publishes the same beans, but connects with other sockets, such as those of an {@code
   * SSLContext} for TLS ports.
   */
  public static Subscription publishServers(String servers, SocketFactory sockets) {
    return ServerBean.publish(servers, Objects.requireNonNull(sockets, "sockets"));
  }

  /** Returns the library's version, such as {@code 0.1.0}. */
  public static String version() {
    NativeLoader.loadLibrary();
    return Abi.string(Native.covey_version());
  }
}
