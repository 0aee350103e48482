import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.state.ConnectionState;
import org.apache.curator.retry.RetryForever;

/** A Curator client that holds a lock and remembers its connection's states, and its rival. */
final class LockHolder extends Driver {
  private final List<ConnectionState> states = new CopyOnWriteArrayList<>();
  private CuratorFramework holder;
  private InterProcessMutex lock;
  private String address;
  private int timeoutMs;

  public static void main(String[] arguments) throws Exception {
    new LockHolder().serve();
  }

  @Override
  List<?> perform(String command) throws Exception {
    return switch (command) {
      case "connect" -> {
        address = text(1);
        timeoutMs = number(2);
        holder = newClient();
        holder.getConnectionStateListenable().addListener((client, state) -> states.add(state));
        holder.start();
        holder.blockUntilConnected();
        yield session();
      }
      case "session" -> session();
      case "states" -> List.copyOf(states);
      case "lock" -> {
        lock = new InterProcessMutex(holder, text(1));
        lock.acquire();
        yield NOTHING;
      }
      case "unlock" -> {
        lock.release();
        yield NOTHING;
      }
      case "rival" -> {
        try (CuratorFramework rival = newClient()) {
          rival.start();
          boolean won =
              new InterProcessMutex(rival, text(1)).acquire(number(2), TimeUnit.MILLISECONDS);
          yield List.of(won ? "acquired" : "blocked");
        }
      }
      default -> throw new UnsupportedOperationException(command);
    };
  }

  private CuratorFramework newClient() {
    return CuratorFrameworkFactory.newClient(address, timeoutMs, timeoutMs, new RetryForever(50));
  }

  private List<?> session() throws Exception {
    return List.of(holder.getZookeeperClient().getZooKeeper().getSessionId());
  }
}
