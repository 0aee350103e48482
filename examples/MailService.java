import static java.nio.charset.StandardCharsets.UTF_8;

import io.covey.Client;
import io.covey.Codec;
import io.covey.Config;
import io.covey.Covey;
import io.covey.Instance;
import io.covey.InterruptException;
import io.covey.Job;
import io.covey.LocalCluster;
import io.covey.LockLostException;
import io.covey.OutcomeUnknownException;
import io.covey.Peers;
import io.covey.RegisterOption;
import io.covey.Registration;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * A service that sends mail from a job queue. Any number of copies may run. Each copy registers
 * itself, and follows a shared greeting.
 *
 * <p>{@code java -cp covey.jar examples/MailService.java} runs two copies on servers of its own.
 */
public final class MailService implements AutoCloseable {
  /** What delivers a mail. */
  interface Mailer {
    void send(String mail, int attempt) throws IOException;
  }

  private static final int WORKERS = 4;

  private final ExecutorService workers = Executors.newFixedThreadPool(WORKERS);
  private final Client client;
  private final Mailer mailer;
  private final Config<String> greeting;
  private final Registration registration;

  MailService(String servers, String id, Mailer mailer) {
    this.mailer = mailer;
    client = Covey.connect(servers);
    greeting = client.config("/mail/greeting", Codec.TEXT, "Hello");
    for (int worker = 0; worker < WORKERS; worker++) {
      workers.execute(this::work);
    }
    Instance self = new Instance("mail", id, "127.0.0.1", 2525, Map.of());
    RegisterOption check = RegisterOption.check(() -> !greeting.stale(), Duration.ofSeconds(1));
    registration = client.registry().register(self, check);
  }

  private void work() {
    while (!workers.isShutdown()) {
      try (Job job = client.queue("/mail/outbox").take(Covey.FOREVER)) {
        mailer.send(greeting.value() + ", " + job.text(), job.attempts());
        job.finish(); // If this line is not reached, the job goes back.
      } catch (IOException | LockLostException | OutcomeUnknownException e) {
        System.err.println("A mail may be tried again: " + e.getMessage());
      } catch (InterruptException e) {
        return;
      }
    }
  }

  /** Leaves the registry first, then stops the workers, and then ends the session. */
  @Override
  public void close() {
    try (client) {
      registration.close();
      workers.shutdownNow(); // The interrupt withdraws each wait for a job.
      workers.awaitTermination(30, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @SuppressWarnings("try")
  public static void main(String[] arguments) throws InterruptedException {
    BlockingQueue<String> sent = new LinkedBlockingQueue<>();
    Mailer flaky =
        (mail, attempt) -> {
          if (mail.endsWith("Bob") && attempt == 1) {
            throw new IOException("the relay is busy");
          }
          sent.add(mail + " (attempt " + attempt + ")");
        };

    try (LocalCluster cluster = LocalCluster.start(3);
        Client shop = Covey.connect(cluster.address())) {
      shop.setConfig("/mail/greeting", Codec.TEXT, "Good morning");
      try (MailService first = new MailService(cluster.address(), "first", flaky);
          MailService second = new MailService(cluster.address(), "second", flaky);
          Peers peers = shop.registry().watch("mail")) {
        List<Instance> copies = peers.await(all -> all.size() == 2, Duration.ofSeconds(30));
        System.out.println("copies: " + copies.stream().map(Instance::id).toList());

        for (String name : List.of("Ann", "Bob")) {
          shop.queue("/mail/outbox").put(name.getBytes(UTF_8));
          System.out.println(sent.take());
        }
      }
      System.out.println("jobs left: " + shop.queue("/mail/outbox").size());
    }
  }
}
