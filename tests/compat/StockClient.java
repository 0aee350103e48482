import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;

import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Scanner;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.jute.Record;
import org.apache.zookeeper.AddWatchMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.HostProvider;
import org.apache.zookeeper.proto.CreateRequest;
import org.apache.zookeeper.proto.CreateResponse;
import org.apache.zookeeper.proto.RequestHeader;

/**
 * ZooKeeper's Java client, for test_stock_clients.py. It reads a command from each line, and prints
 * what it saw.
 */
public final class StockClient {
  private final BlockingQueue<WatchedEvent> events = new LinkedBlockingQueue<>();
  private Handle client;

  /** Can also send what the client's own methods would refuse to. */
  @SuppressWarnings("try")
  private static final class Handle extends ZooKeeper {
    Handle(String servers, long id, byte[] password, BlockingQueue<WatchedEvent> events)
        throws Exception {
      super(servers, 40_000, events::add, id, password, false, new InOrder(servers));
    }

    KeeperException.Code send(int opcode, Record request) throws InterruptedException {
      RequestHeader header = new RequestHeader(0, opcode);
      int error = cnxn.submitRequest(header, request, new CreateResponse(), null).getErr();
      return KeeperException.Code.get(error);
    }
  }

  private static final class InOrder implements HostProvider {
    private final List<String> servers;
    private int attempts;

    InOrder(String servers) {
      this.servers = List.of(servers.split(","));
    }

    /** The client gives each server an equal part of the session timeout. */
    @Override
    public int size() {
      return servers.size();
    }

    @Override
    public InetSocketAddress next(long spinDelay) {
      String[] address = servers.get(attempts++ % size()).split(":");
      return new InetSocketAddress(address[0], Integer.parseInt(address[1]));
    }

    @Override
    public void onConnected() {}

    @Override
    public boolean updateServerList(Collection<InetSocketAddress> all, InetSocketAddress current) {
      return false;
    }
  }

  public static void main(String[] arguments) throws Exception {
    StockClient driver = new StockClient();
    Scanner input = new Scanner(System.in);
    while (input.hasNextLine()) {
      System.out.println(driver.perform(input.nextLine().split(" ")));
    }
    System.exit(0);
  }

  private Object perform(String[] words) throws Exception {
    return switch (words[0]) {
      case "resume" -> {
        events.clear();
        byte[] password = HexFormat.of().parseHex(words[3]);
        client = new Handle(words[1], Long.parseLong(words[2]), password, events);
        yield events.take().getState();
      }
      case "owner" -> client.exists(words[1], false).getEphemeralOwner();
      case "close" -> client.close(10_000);
      case "count-up" -> countUp(words[1], Integer.parseInt(words[2]));
      case "create-in-mode" ->
          client.send(OpCode.create, creation(words[1], Integer.parseInt(words[2])));
      case "create-by-opcode" -> client.send(Integer.parseInt(words[2]), creation(words[1], 0));
      case "exists" -> exists(words[1]);
      case "watch-and-create" -> {
        client.addWatch(words[1], AddWatchMode.PERSISTENT_RECURSIVE);
        client.create(words[1], new byte[] {7}, OPEN_ACL_UNSAFE, PERSISTENT);
        yield events.take().getType();
      }
      case "multi-read" -> {
        List<Op> reads = Arrays.stream(words).skip(1).map(Op::getData).toList();
        yield client.multi(reads).stream().map(StockClient::describe).toList();
      }
      default -> throw new UnsupportedOperationException(words[0]);
    };
  }

  /** Raises a node's version to the goal, in multis that each name the version before. */
  private int countUp(String path, int goal) throws Exception {
    while (true) {
      try {
        client.sync(path);
        int version = client.exists(path, false).getVersion();
        for (; version < goal; version++) {
          client.multi(List.of(Op.check(path, version), Op.setData(path, null, version)));
        }
        return version;
      } catch (KeeperException.ConnectionLossException e) {
        // The client reconnects by itself.
      }
    }
  }

  private boolean exists(String path) throws Exception {
    while (true) {
      try {
        return client.exists(path, false) != null;
      } catch (KeeperException.ConnectionLossException e) {
        // The client reconnects by itself.
      }
    }
  }

  private static CreateRequest creation(String path, int mode) {
    return new CreateRequest(path, null, OPEN_ACL_UNSAFE, mode);
  }

  private static Object describe(OpResult result) {
    return result instanceof OpResult.ErrorResult error
        ? KeeperException.Code.get(error.getErr())
        : ((OpResult.GetDataResult) result).getData()[0];
  }
}
