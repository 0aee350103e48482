import io.covey.Batch;
import io.covey.Client;
import io.covey.Covey;

/** Does what reader.c does. */
final class FeedReader {
  private FeedReader() {}

  public static void main(String[] arguments) {
    long changes = 0;
    try (Client client = Covey.connect(arguments[0])) {
      for (Batch batch : client.feed("/", Long.parseLong(arguments[1]))) {
        changes += batch.changes().size();
        if (!batch.changes().isEmpty() && batch.changes().get(0).path().equals("/done")) {
          break;
        }
      }
    }
    System.out.println(changes);
  }
}
