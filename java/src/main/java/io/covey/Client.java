package io.covey;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.function.Consumer;

/**
 * A client of a cluster, which {@link Covey#connect} returns. It reconnects and opens new sessions
 * until it is closed. It restores registrations, views and watches in a new session, but never
 * holds.
 *
 * <p>Listeners run one at a time, in the order of their events, on a daemon thread that the client
 * owns. A listener may make blocking calls, and may close the client. An exception from a listener
 * is logged.
 */
public final class Client extends Writes implements AutoCloseable {
  private final AsyncClient async;
  private final ViewCalls views;

  Client(Connection connection) {
    super(connection, null);
    async = new AsyncClient(connection);
    views = new ViewCalls(connection);
  }

  /** Returns the same client, with calls that return futures. */
  public AsyncClient async() {
    return async;
  }

  /**
   * Returns writes that are applied only while this client's hold is held, and that otherwise throw
   * {@link LockLostException}. The servers check the hold, so this stops even a holder that was
   * frozen.
   */
  public Writes fenced(Hold hold) {
    return new Writes(connection, Objects.requireNonNull(hold, "hold"));
  }

  // Recipes

  /**
   * Waits for an exclusive lock. Contenders are served in order.
   *
   * @throws TimedOutException if another process holds the lock for the whole timeout
   */
  public Hold lock(String path, Duration timeout) {
    return lock(List.of(path), timeout);
  }

  /** Waits for a lock that is reentrant, shared or named, as the options say. */
  public Hold lock(String path, Duration timeout, LockOption... options) {
    return lock(List.of(path), timeout, options);
  }

  /**
   * Waits for several locks, and gets all of them or none. Such calls never deadlock with each
   * other, whatever the order of their paths. The hold is lost if any of its locks is.
   */
  public Hold lock(List<String> paths, Duration timeout, LockOption... options) {
    return connection.run(Hold.lock(connection, paths, timeout, Thread.currentThread(), options));
  }

  /** Waits for the read side of a lock, which any number of processes may hold at once. */
  public Hold sharedLock(String path, Duration timeout) {
    return lock(path, timeout, LockOption.SHARED);
  }

  /** Returns the holders of a lock and then its waiters, in order. */
  public List<Contender> contenders(String path) {
    return connection.run(Contender.list(connection, path));
  }

  /**
   * Waits for one of a semaphore's permits. Every user of the path must give the same number of
   * permits.
   */
  public Hold semaphore(String path, int permits, Duration timeout) {
    return connection.run(Hold.semaphore(connection, path, permits, timeout));
  }

  /**
   * Returns an election, in which this process may be a candidate under {@code name}, or only an
   * observer.
   */
  public Election election(String path, String name) {
    return new Election(connection, path, name);
  }

  /** Enters a double barrier, and waits until {@code parties} members have entered. */
  public Barrier barrier(String path, int parties, Duration timeout) {
    return connection.run(Barrier.enter(connection, path, parties, timeout));
  }

  /** Returns the job queue at a path, which need not exist yet. */
  public JobQueue queue(String path) {
    return new JobQueue(connection, path);
  }

  /**
   * Joins the members that share out {@code count} partitions, at most 65,536. Every member must
   * give the same count. The name is for people who inspect the partitions.
   */
  public Partitions partitions(String path, int count, String name) {
    return connection.run(Partitions.join(connection, path, count, name));
  }

  /**
   * Joins a group, and returns a view from each member's name to its node. This process is a
   * member, through any number of sessions, until it closes the view. If another session has the
   * name, this waits up to 30 seconds for that member to leave.
   */
  public View<SortedMap<String, Node>> group(String path, String name, byte[] data) {
    return connection.run(views.group(path, name, data));
  }

  /**
   * Creates an ephemeral node, with its parents, and keeps it through any number of sessions. If
   * another session has the node, this waits up to 30 seconds for it to go.
   */
  public KeptNode keep(String path, byte[] data) {
    return connection.run(KeptNode.keep(connection, path, data));
  }

  /** Returns the service registry under {@code /services}. */
  public Registry registry() {
    return registry(RegistryCalls.DEFAULT_ROOT);
  }

  /** Returns the service registry under another node. */
  public Registry registry(String root) {
    return new Registry(connection, root);
  }

  /**
   * Opens a config value that has been published.
   *
   * @throws NoNodeException if the node does not exist
   * @throws CoveyException with {@link Status#INVALID_JSON} if the value is broken or refused
   */
  public <T> Config<T> config(String path, Codec<T> codec) {
    return Config.open(connection, new ConfigFormat<>(path, codec, null), null).run(connection);
  }

  /**
   * Opens a config value that is {@code fallback} while its node is missing.
   *
   * @throws CoveyException with {@link Status#INVALID_JSON} if the value is broken or refused
   */
  public <T> Config<T> config(String path, Codec<T> codec, T fallback) {
    Objects.requireNonNull(fallback, "fallback");
    return Config.open(connection, new ConfigFormat<>(path, codec, fallback), null).run(connection);
  }

  /**
   * Opens a published config value, and keeps a copy of each good value in a file. If no server
   * answers within two seconds, the config opens with that copy, and is stale until one does. See
   * also {@link ClientBuilder#connectInBackground}.
   */
  public <T> Config<T> cachedConfig(String path, Codec<T> codec, Path cache) {
    Objects.requireNonNull(cache, "cache");
    return Config.open(connection, new ConfigFormat<>(path, codec, null), cache).run(connection);
  }

  /** Opens a config value with a local copy. It is {@code fallback} while its node is missing. */
  public <T> Config<T> cachedConfig(String path, Codec<T> codec, Path cache, T fallback) {
    Objects.requireNonNull(cache, "cache");
    Objects.requireNonNull(fallback, "fallback");
    return Config.open(connection, new ConfigFormat<>(path, codec, fallback), cache)
        .run(connection);
  }

  /**
   * Publishes a config value without opening it. This repairs a value that is too broken to open.
   */
  public <T> void setConfig(String path, Codec<T> codec, T value) {
    connection.run(
        Config.write(znodes, new ConfigFormat<>(path, codec, null), value, Covey.ANY_VERSION));
  }

  /** Opens a view of one node, which is empty while the node is missing. */
  public View<Optional<Node>> node(String path) {
    return connection.run(views.node(path));
  }

  /** Opens a view of a node's children, as a map from each name to its node. */
  public View<SortedMap<String, Node>> childrenView(String path) {
    return connection.run(views.children(path));
  }

  /**
   * Opens a view of a branch, including its root, as a map from each path to its node. This waits
   * up to a minute for the branch to load.
   */
  public View<SortedMap<String, Node>> subtree(String path) {
    return connection.run(views.subtree(path));
  }

  /**
   * Opens a feed of the changes to a branch. Its first batch is the whole branch as of one zxid.
   * This waits up to a minute to read that.
   */
  public Feed feed(String path) {
    return connection.run(Feed.open(connection, path));
  }

  /**
   * Opens a feed of the changes to a branch after the zxid {@code since}.
   *
   * @throws HistoryTrimmedException if the history does not go on from there
   */
  public Feed feed(String path, long since) {
    return connection.run(Feed.open(connection, path, since));
  }

  // Znodes

  /** Creates a node and its parents, empty and persistent, unless they exist. */
  public void ensurePath(String path) {
    connection.run(znodes.ensurePath(path));
  }

  /**
   * Reads a node.
   *
   * @throws NoNodeException if the node does not exist
   */
  public Node get(String path) {
    return get(path, null);
  }

  /** Reads a node, and notifies the watcher once when the node is next set or deleted. */
  public Node get(String path, Watcher watcher) {
    return connection.run(znodes.get(path, watcher));
  }

  /** Returns a node's metadata, or nothing if the node does not exist. */
  public Optional<Stat> exists(String path) {
    return exists(path, null);
  }

  /**
   * Returns a node's metadata, and notifies the watcher once when the node is next created, set or
   * deleted.
   */
  public Optional<Stat> exists(String path, Watcher watcher) {
    return connection.run(znodes.exists(path, watcher));
  }

  /** Returns the sorted names of a node's children. */
  public List<String> children(String path) {
    return children(path, null);
  }

  /** Lists a node's children, and notifies the watcher once when they next change. */
  public List<String> children(String path, Watcher watcher) {
    return connection.run(znodes.children(path, watcher));
  }

  /**
   * Returns at most {@code limit} of the children whose names sort after {@code after}. Pass the
   * empty string for the first page. A page with fewer names is the last.
   */
  public List<String> childrenPage(String path, String after, int limit) {
    return connection.run(znodes.childrenPage(path, after, limit));
  }

  /** Returns a node's access control list. */
  public NodeAcl getAcl(String path) {
    return connection.run(znodes.getAcl(path));
  }

  /** Replaces a node's access control list. */
  public Stat setAcl(String path, List<Acl> acl) {
    return setAcl(path, acl, Covey.ANY_VERSION);
  }

  /** Replaces a node's access control list if the list has this version. */
  public Stat setAcl(String path, List<Acl> acl, int version) {
    return connection.run(znodes.setAcl(path, acl, version));
  }

  /** Makes later reads see every write that any client had completed before this call. */
  public void sync() {
    connection.run(znodes.sync());
  }

  /** Returns the sorted paths of this session's ephemeral nodes that start with the prefix. */
  public List<String> ephemerals(String prefix) {
    return connection.run(znodes.ephemerals(prefix));
  }

  /** Returns the number of nodes below a node. */
  public long countDescendants(String path) {
    return connection.run(znodes.countDescendants(path));
  }

  /**
   * Changes the ensemble's members, and returns the new {@code /zookeeper/config}. Only the super
   * user may do this.
   *
   * @param joining whole {@code server.N=} lines to add or replace
   * @param leaving the ids to remove
   * @param version the version in that node's text, or {@link Covey#ANY_VERSION}
   */
  public Node reconfigure(List<String> joining, List<Integer> leaving, long version) {
    return connection.run(znodes.reconfigure(joining, leaving, version));
  }

  // Watches

  /**
   * Reports every change to a node and to its list of children, until the subscription is closed.
   */
  public Subscription watch(String path, Consumer<? super WatchEvent> listener) {
    return znodes.watch(path, 0, listener).run(connection);
  }

  /**
   * Reports every node of a branch that is created, set or deleted, until the subscription is
   * closed.
   */
  public Subscription watchRecursively(String path, Consumer<? super WatchEvent> listener) {
    return znodes.watch(path, Native.COVEY_RECURSIVE, listener).run(connection);
  }

  /**
   * Returns a watcher for the one-time watches of {@code get}, {@code exists} and {@code children}.
   */
  public Watcher watcher(Consumer<? super WatchEvent> listener) {
    return Watcher.forWatches(connection, listener);
  }

  // The session

  /** Adds an identity, such as {@code digest} and {@code user:password}, for the client's life. */
  public void authenticate(String scheme, String secret) {
    connection.run(znodes.authenticate(scheme, secret));
  }

  /** Returns the identities that the server has for this client. */
  public List<Identity> whoAmI() {
    return connection.run(znodes.whoAmI());
  }

  /** Returns the current state of the client's connection and session. */
  public State state() {
    return connection.state();
  }

  /** Reports each later change of state. */
  public Subscription onStateChange(Consumer<? super State> listener) {
    return Watcher.forStates(connection, listener);
  }

  /** Returns the id of the current session, or zero while there is none. */
  public long sessionId() {
    return connection.sessionId();
  }

  /** Returns the session timeout that the servers granted. */
  public Duration sessionTimeout() {
    return connection.sessionTimeout();
  }

  /** Returns the {@code host:port} that the client is connected to. */
  public Optional<String> server() {
    return connection.server();
  }

  /**
   * Lets reads and writes in flight finish, and ends the session with its holds, registrations and
   * ephemeral nodes. Calls that are waiting, and later ones, throw {@link ClosedException}.
   */
  @Override
  public void close() {
    connection.close();
  }
}
