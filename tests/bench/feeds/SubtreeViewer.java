import io.covey.Client;
import io.covey.Covey;

/** Does what viewer.c does. */
final class SubtreeViewer {
  private SubtreeViewer() {}

  public static void main(String[] arguments) throws InterruptedException {
    try (Client client = Covey.connect(arguments[0])) {
      client.subtree(arguments[1]).onChange(nodes -> System.out.println(nodes.size()));
      Thread.currentThread().join();
    }
  }
}
