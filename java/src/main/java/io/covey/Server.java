package io.covey;

import java.time.Duration;

/**
 * A server that runs on threads of this process, alone or as a member of an ensemble. It runs until
 * it is closed or the JVM exits, and it does not keep the JVM alive.
 *
 * <pre>{@code
 * try (Server server = Server.builder().dataDirectory(Path.of("data")).start();
 *     Client client = Covey.connect(server.address())) {
 *   client.put("/greeting", "hello".getBytes());
 * }
 * }</pre>
 */
public final class Server implements AutoCloseable {
  private final long handle;
  private final EventLoop log;
  private final String address;

  private Server(long handle, EventLoop log) {
    this.handle = handle;
    this.log = log;
    address = Abi.string(Native.covey_server_address(handle));
  }

  /** Returns a builder for a server. */
  public static ServerBuilder builder() {
    return new ServerBuilder();
  }

  /** The config file may be null. */
  static Server start(byte[] configFile, long options) {
    EventLoop log = new EventLoop("covey-server-log", () -> {});
    try {
      Log.attach(options, log);
      long[] handle = new long[1];
      Blocking.perform(message -> Native.covey_server_start(configFile, options, handle, message));
      return new Server(handle[0], log);
    } catch (RuntimeException e) {
      log.stop();
      throw e;
    }
  }

  /** Returns the {@code host:port} at which clients on this machine reach the server. */
  public String address() {
    return address;
  }

  /**
   * Waits until the server first serves clients. A member does so once it is part of a quorum.
   *
   * @throws TimedOutException if the server is not serving yet
   */
  public void awaitServing(Duration timeout) {
    Blocking.await(timeout, (slice, message) -> Native.covey_server_wait(handle, slice, message));
  }

  /**
   * Waits until the server stops, and returns if that was because another thread closed it.
   *
   * @throws CoveyException with {@link Status#SERVER_FAILED} if the server has failed
   */
  public void join() {
    try {
      Blocking.await(
          Covey.FOREVER, (slice, message) -> Native.covey_server_join(handle, slice, message));
    } catch (ClosedException e) {
      // The server was closed between two slices of the wait.
    }
  }

  /** Stops the server, and returns once its ports and its data directory are free. */
  @Override
  public void close() {
    VirtualThreads.runOnPlatformThread(this::stop);
  }

  private synchronized void stop() {
    Native.covey_server_stop(handle);
    log.stop();
  }
}
