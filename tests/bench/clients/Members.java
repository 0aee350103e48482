import io.covey.Client;
import io.covey.Partitions;
import java.util.HashMap;
import java.util.IntSummaryStatistics;
import java.util.Map;

/**
 * Members that share partitions, and one more that joins and leaves. Curator has no such recipe.
 */
final class Members {
  private final String path;
  private final int count;
  private final Client visitor;

  /** How many partitions each member owns. */
  private final Map<Partitions, Integer> shares = new HashMap<>();

  private Partitions visiting;

  Members(String servers, String path, int count, int members) throws InterruptedException {
    this.path = path;
    this.count = count;
    visitor = new WithCovey(servers).client;
    for (int member = 0; member < members; member++) {
      join(new WithCovey(servers).client);
    }
    awaitSettled();
  }

  void joinOrLeave() throws InterruptedException {
    if (visiting == null) {
      visiting = join(visitor);
    } else {
      forget(visiting);
      visiting.close();
      visiting = null;
    }
    awaitSettled();
  }

  private Partitions join(Client client) {
    Partitions member = client.partitions(path, count, "");
    synchronized (this) {
      shares.put(member, 0);
    }
    new Thread(() -> member.changes().forEach(owned -> note(member, owned.size()))).start();
    return member;
  }

  private synchronized void note(Partitions member, int share) {
    shares.replace(member, share);
    notifyAll();
  }

  private synchronized void forget(Partitions member) {
    shares.remove(member);
  }

  private synchronized void awaitSettled() throws InterruptedException {
    while (!isSettled()) {
      wait();
    }
  }

  private boolean isSettled() {
    IntSummaryStatistics sizes =
        shares.values().stream().mapToInt(size -> size).summaryStatistics();
    return sizes.getSum() == count && sizes.getMax() - sizes.getMin() <= 1;
  }
}
