import io.covey.Acl;
import io.covey.Barrier;
import io.covey.Client;
import io.covey.Codec;
import io.covey.Covey;
import io.covey.CoveyException;
import io.covey.CreateOption;
import io.covey.Hold;
import io.covey.Instance;
import io.covey.Leader;
import io.covey.Node;
import io.covey.Op;
import io.covey.Permission;
import io.covey.Registration;
import io.covey.View;
import io.covey.WatchEvent;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** A driver that runs the scenarios' commands through io.covey. */
final class CoveyDriver extends Driver {
  private static final Map<String, CreateOption[]> MODES =
      Map.of(
          "persistent",
          new CreateOption[] {},
          "ephemeral",
          new CreateOption[] {CreateOption.EPHEMERAL},
          "sequential",
          new CreateOption[] {CreateOption.SEQUENTIAL});

  private final BlockingQueue<WatchEvent> events = new LinkedBlockingQueue<>();
  private Client client;
  private Hold hold;
  private Barrier barrier;
  private Registration registration;
  private View<?> view;
  private Supplier<List<?>> viewWords;

  public static void main(String[] arguments) throws Exception {
    new CoveyDriver().serve();
  }

  @Override
  List<?> perform(String command) throws Exception {
    try {
      return ask(command);
    } catch (CoveyException e) {
      return List.of("!" + lower(e.status()));
    } catch (IllegalArgumentException e) {
      return List.of("!bad_arguments");
    }
  }

  private List<?> ask(String command) throws Exception {
    return switch (command) {
      case "connect" -> {
        client = Covey.builder(text(1)).sessionTimeout(timeout(2)).connect();
        yield List.of(client.sessionId());
      }
      case "session" -> List.of(client.sessionId());
      case "create" -> List.of(client.create(text(1), data(2), MODES.get(text(3))));
      case "get" -> {
        Node node = synced().get(text(1));
        yield List.of(node.data(), node.stat().version());
      }
      case "children" -> synced().children(text(1));
      case "set" -> List.of(client.set(text(1), data(2), number(3)).version());
      case "fenced-set" -> List.of(client.fenced(hold).set(text(1), data(2)).version());
      case "event" -> {
        WatchEvent event = events.take();
        yield List.of(lower(event.kind()), event.path());
      }
      case "lock" -> take(client.lock(text(1), timeout(2)));
      case "shared-lock" -> take(client.sharedLock(text(1), timeout(2)));
      case "semaphore" -> take(client.semaphore(text(1), number(2), timeout(3)));
      case "lead" -> take(client.election(text(1), text(2)).lead(timeout(3)));
      case "view" -> viewWords.get();
      case "view-error" -> view.error().map(e -> "!" + lower(e.status())).stream().toList();
      default -> {
        act(command);
        yield NOTHING;
      }
    };
  }

  private void act(String command) {
    switch (command) {
      case "close" -> client.close();
      case "delete" -> client.delete(text(1));
      case "move" -> client.transaction(Op.create(text(2), new byte[0]), Op.delete(text(1)));
      case "make-read-only" -> client.setAcl(text(1), List.of(Acl.anyone(Permission.READ)));
      case "watch" -> client.watch(text(1), events::add);
      case "check" -> hold.check();
      case "await-loss" -> hold.lost().toCompletableFuture().join();
      case "unlock" -> hold.close();
      case "enter" -> barrier = client.barrier(text(1), number(2), timeout(3));
      case "leave" -> barrier.close();
      case "register" -> {
        var instance = new Instance(text(1), text(2), text(3), number(4), Map.of(text(5), text(6)));
        registration = client.registry().register(instance);
      }
      case "withdraw" -> registration.close();
      case "publish" -> client.setConfig(text(1), Codec.JSON, text(2));
      case "watch-config" -> follow(synced().config(text(1), Codec.JSON), Stream::of);
      case "watch-leader" ->
          follow(synced().election(text(1), "").watch(), who -> who.stream().map(Leader::name));
      case "watch-service" ->
          follow(synced().registry().watch(text(1)), all -> all.stream().flatMap(this::describe));
      case "watch-subtree" -> follow(synced().subtree(text(1)), nodes -> nodes.keySet().stream());
      default -> throw new UnsupportedOperationException(command);
    }
  }

  private Client synced() {
    client.sync();
    return client;
  }

  private List<?> take(Hold taken) {
    hold = taken;
    return List.of(hold.token());
  }

  private <T> void follow(View<T> opened, Function<T, Stream<?>> describe) {
    view = opened;
    viewWords = () -> describe.apply(opened.value()).toList();
  }

  private Stream<String> describe(Instance instance) {
    return Stream.concat(
        Stream.of(instance.id(), instance.address(), Integer.toString(instance.port())),
        instance.meta().entrySet().stream().flatMap(e -> Stream.of(e.getKey(), e.getValue())));
  }

  private static String lower(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }
}
