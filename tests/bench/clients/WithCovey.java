import io.covey.AsyncJobQueue;
import io.covey.Client;
import io.covey.ClientBuilder;
import io.covey.Covey;
import io.covey.Hold;
import io.covey.Instance;
import io.covey.Job;
import io.covey.JobQueue;
import io.covey.Op;
import io.covey.Registration;
import io.covey.Registry;
import io.covey.View;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;

final class WithCovey implements Library {
  private static final int PUTS_IN_FLIGHT = 500;

  final Client client;
  private View<List<Instance>> instances;

  WithCovey(String servers) {
    ClientBuilder builder = Covey.builder(servers);
    if (!Workloads.DIGEST.isEmpty()) {
      builder.credential("digest", Workloads.DIGEST);
    }
    if (!Workloads.TLS_CA_FILE.isEmpty()) {
      builder.tls(Path.of(Workloads.TLS_CA_FILE));
    }
    client = builder.connect();
  }

  @Override
  public byte[] get(String path) {
    return client.get(path).data();
  }

  @Override
  public void get(String path, Consumer<byte[]> then) {
    client.async().get(path).whenComplete((node, e) -> then.accept(e == null ? node.data() : null));
  }

  @Override
  public void set(String path, byte[] value) {
    client.set(path, value);
  }

  @Override
  public void setAll(List<String> paths, byte[] value) {
    client.transaction(paths.stream().map(path -> Op.set(path, value)).toList());
  }

  @Override
  public List<String> children(String path) {
    return client.children(path);
  }

  @Override
  public void createAndDelete(String path, byte[] value) {
    client.delete(client.create(path, value));
  }

  @Override
  @SuppressWarnings("try")
  public void registerAndRemove(String service, int size) {
    int slash = service.lastIndexOf('/');
    Registry registry = client.registry(service.substring(0, slash));
    String name = service.substring(slash + 1);
    if (instances == null) {
      instances = registry.watch(name);
    }
    try (Registration self = registry.register(name, "10.0.0.1", 1)) {
      instances.await(all -> all.size() == size + 1, Covey.FOREVER);
    }
    instances.await(all -> all.size() == size, Covey.FOREVER);
  }

  @Override
  @SuppressWarnings("try")
  public void whileLocked(Runnable work) {
    try (Hold hold = client.lock(Workloads.LOCK, Covey.FOREVER)) {
      work.run();
    }
  }

  @Override
  public void putJobs(String queue, int count, byte[] value) {
    AsyncJobQueue jobs = client.async().queue(queue);
    for (int left = count; left > 0; left -= PUTS_IN_FLIGHT) {
      Stream.generate(() -> jobs.put(value))
          .limit(Math.min(left, PUTS_IN_FLIGHT))
          .toList()
          .forEach(CompletableFuture::join);
    }
  }

  @Override
  public void startWorker(String queue, byte[] value) {
    JobQueue jobs = client.queue(queue);
    Workloads.repeat(
        () -> {
          jobs.put(value);
          try (Job job = jobs.take(Covey.FOREVER)) {
            Workloads.require(job.data().length == value.length);
            job.finish();
          }
        });
  }

  @Override
  public void increment(String counter) {
    client.counter(counter).add(1);
  }

  @Override
  public void close() {
    client.close();
  }
}
