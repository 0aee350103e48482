package io.covey;

import static io.covey.Abi.string;
import static io.covey.Blocking.perform;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.ToIntFunction;

/**
 * Real server processes on loopback, into which a test can inject faults. The servers stop when the
 * cluster is closed or the JVM dies. A method that waits for the servers gives up after 30 seconds.
 */
public final class LocalCluster implements AutoCloseable {
  private static final Duration WAIT_TIMEOUT = Duration.ofSeconds(30);

  /**
   * One server of the cluster. Its address and files stay the same across restarts.
   *
   * @param id its number, from 1
   * @param address its {@code host:port}
   * @param dataDirectory the directory that holds its data
   */
  public record Server(int id, String address, Path dataDirectory) {}

  /** A pause or a partition. */
  public interface Fault extends AutoCloseable {
    /** Resumes the server, or heals the partition. */
    @Override
    void close();
  }

  private final long handle;
  private final String address;
  private final List<Server> servers;
  private final List<Client> clients = new ArrayList<>();
  private final Thread shutdownHook;
  private volatile boolean closed;

  private LocalCluster(long handle) {
    this.handle = handle;
    address = string(Native.covey_cluster_address(handle, Native.COVEY_ALL_SERVERS));
    servers = Abi.list(Native.covey_cluster_size(handle), index -> describe((int) index + 1));
    // The servers would end anyway, but their temporary files would stay.
    shutdownHook = new Thread(() -> Native.covey_cluster_stop(handle), "covey-cluster-stop");
  }

  /** Starts that many servers, and returns once all are serving. */
  public static LocalCluster start(int servers) {
    return builder().servers(servers).start();
  }

  /** Returns a builder for a cluster with other settings. */
  public static ClusterBuilder builder() {
    return new ClusterBuilder();
  }

  static LocalCluster launch(long options) {
    long[] handle = new long[1];
    perform(message -> Native.covey_cluster_start(options, 0, handle, message));
    LocalCluster cluster = new LocalCluster(handle[0]);
    try {
      Runtime.getRuntime().addShutdownHook(cluster.shutdownHook);
      cluster.awaitServing(Native.COVEY_ALL_SERVERS);
      return cluster;
    } catch (RuntimeException e) {
      cluster.close();
      throw e;
    }
  }

  /**
   * Returns the connection string of all the servers, for {@link Covey#connect} or any ZooKeeper
   * client.
   */
  public String address() {
    return address;
  }

  /** Returns the voters, followed by the observers. */
  public List<Server> servers() {
    return servers;
  }

  /** Waits until a quorum confirms a leader, and returns that leader. */
  public Server leader() {
    long[] id = new long[1];
    await((slice, message) -> Native.covey_cluster_leader(handle, slice, id, message));
    return servers.get((int) id[0] - 1);
  }

  /** Waits for a leader, and returns the other servers that are running. */
  public List<Server> followers() {
    Server leader = leader();
    return servers.stream().filter(s -> !s.equals(leader) && pid(s).isPresent()).toList();
  }

  /** Connects a new client to all the servers. The client is closed with the cluster. */
  public Client client() {
    return connect(address);
  }

  /** Connects a new client to one server only. The client is closed with the cluster. */
  public Client client(Server server) {
    return connect(server.address());
  }

  /** Returns the id of the server's process, or nothing while the server is not running. */
  public OptionalLong pid(Server server) {
    int pid =
        VirtualThreads.callOnPlatformThread(() -> Native.covey_cluster_pid(handle, idOf(server)));
    return pid == 0 ? OptionalLong.empty() : OptionalLong.of(pid);
  }

  /** Returns everything that the server has logged, in all its runs. */
  public String log(Server server) {
    ToIntFunction<long[]> read = out -> Native.covey_cluster_log(handle, idOf(server), out);
    return Abi.takeText(VirtualThreads.callOnPlatformThread(() -> Abi.output(read)));
  }

  /** Sends SIGKILL to the servers, and returns when their processes have exited. */
  public void kill(Server... victims) {
    for (Server server : victims) {
      perform(message -> Native.covey_cluster_kill(handle, idOf(server), message));
    }
  }

  /** Starts the servers on their old data and ports, and waits until they have caught up. */
  public void restart(Server... chosen) {
    for (Server server : chosen) {
      perform(message -> Native.covey_cluster_restart(handle, idOf(server), 0, message));
    }
    for (Server server : chosen) {
      awaitServing(server.id());
    }
  }

  /** Freezes a server with SIGSTOP. */
  public Fault pause(Server server) {
    perform(message -> Native.covey_cluster_pause(handle, idOf(server), message));
    return () -> {
      if (pid(server).isPresent()) {
        perform(message -> Native.covey_cluster_resume(handle, server.id(), message));
      }
    };
  }

  /**
   * Silently cuts these servers and clients off from the other servers. Clients that are not listed
   * still reach every server. Partitions add up.
   */
  public Fault partition(Collection<Server> side, Client... clientsOnThatSide) {
    return partition(side, Arrays.stream(clientsOnThatSide).map(Client::sessionId).toList());
  }

  /** Cuts off these servers, and the sessions of any ZooKeeper clients in any process. */
  public Fault partition(Collection<Server> side, Collection<Long> sessionIds) {
    long[] ids = side.stream().mapToLong(this::idOf).toArray();
    long[] sessions = sessionIds.stream().mapToLong(Long::longValue).toArray();
    long[] partition = new long[1];
    perform(message -> Native.covey_cluster_partition(handle, ids, sessions, partition, message));
    return () -> {
      if (!closed) {
        perform(message -> Native.covey_cluster_heal(handle, partition[0], message));
      }
    };
  }

  /** Ends the client's session, and returns once the servers have applied that. */
  public void expire(Client client) {
    expire(client.sessionId());
  }

  /** Ends the session of any ZooKeeper client, and returns once the servers have applied that. */
  public void expire(long sessionId) {
    await((slice, message) -> Native.covey_cluster_expire(handle, sessionId, slice, message));
  }

  /** Applies the client's next request, but closes its connection instead of replying. */
  public void dropNextReply(Client client) {
    long session = client.sessionId();
    await(
        (slice, message) -> Native.covey_cluster_drop_next_reply(handle, session, slice, message));
  }

  /**
   * Closes the clients that the cluster connected, kills the servers and removes their temporary
   * files.
   */
  @Override
  public void close() {
    VirtualThreads.runOnPlatformThread(this::stop);
  }

  private synchronized void stop() {
    closed = true;
    clients.forEach(Client::close);
    clients.clear();
    Native.covey_cluster_stop(handle);
    try {
      Runtime.getRuntime().removeShutdownHook(shutdownHook);
    } catch (IllegalStateException e) {
      // The JVM is already shutting down.
    }
  }

  private Client connect(String to) {
    checkOpen();
    Client client = Covey.connect(to);
    VirtualThreads.runOnPlatformThread(() -> adopt(client)); // adopt() may wait for stop().
    return client;
  }

  private synchronized void adopt(Client client) {
    if (closed) {
      client.close();
    }
    checkOpen();
    clients.add(client);
  }

  private void checkOpen() {
    if (closed) {
      throw new ClosedException("the cluster is closed");
    }
  }

  private Server describe(int id) {
    Path directory = Path.of(string(Native.covey_cluster_data_directory(handle, id)));
    return new Server(id, string(Native.covey_cluster_address(handle, id)), directory);
  }

  private int idOf(Server server) {
    if (!servers.contains(server)) {
      throw new IllegalArgumentException(server + " is not in this cluster");
    }
    return server.id();
  }

  private void awaitServing(int id) {
    await((slice, message) -> Native.covey_cluster_wait(handle, id, slice, message));
  }

  private static void await(Blocking.Wait wait) {
    Blocking.await(WAIT_TIMEOUT, wait);
  }
}
