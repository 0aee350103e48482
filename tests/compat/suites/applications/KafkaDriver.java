import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.IntegerDeserializer;
import org.apache.kafka.common.serialization.IntegerSerializer;

/** Kafka's own clients. Records are numbers, dealt out to a topic's partitions in turn. */
final class KafkaDriver extends Driver {
  private static final int PARTITIONS = 3;

  private final Map<String, Object> settings;

  private KafkaDriver(String brokers) {
    settings =
        Map.of(
            "bootstrap.servers", brokers,
            "group.id", "readers",
            "auto.offset.reset", "earliest",
            "key.serializer", IntegerSerializer.class,
            "value.serializer", IntegerSerializer.class,
            "key.deserializer", IntegerDeserializer.class,
            "value.deserializer", IntegerDeserializer.class);
  }

  public static void main(String[] arguments) throws Exception {
    new KafkaDriver(arguments[0]).serve();
  }

  @Override
  List<?> perform(String command) throws Exception {
    return switch (command) {
      case "create" -> create(text(1), (short) number(2));
      case "produce" -> produce(text(1), number(2), number(3));
      case "consume" -> consume(text(1), number(2));
      default -> throw new UnsupportedOperationException(command);
    };
  }

  private List<?> create(String topic, short replicas) throws Exception {
    try (var admin = Admin.create(settings)) {
      // The brokers hear of each other a moment after they register.
      while (admin.describeCluster().nodes().get().size() < replicas) {
        Thread.sleep(100);
      }
      admin.createTopics(List.of(new NewTopic(topic, PARTITIONS, replicas))).all().get();
    }
    return NOTHING;
  }

  private List<?> produce(String topic, int from, int to) throws Exception {
    try (var producer = new KafkaProducer<Integer, Integer>(settings)) {
      var records =
          IntStream.range(from, to)
              .mapToObj(n -> new ProducerRecord<>(topic, n % PARTITIONS, n, n));
      for (Future<?> acknowledgement : records.map(producer::send).toList()) {
        acknowledgement.get();
      }
    }
    return NOTHING;
  }

  /** Reads at least `count` records, from where the group last stopped. */
  private List<?> consume(String topic, int count) {
    var numbers = new ArrayList<Integer>();
    try (var consumer = new KafkaConsumer<Integer, Integer>(settings)) {
      consumer.subscribe(List.of(topic));
      while (numbers.size() < count) {
        consumer.poll(Duration.ofSeconds(1)).forEach(record -> numbers.add(record.value()));
      }
      consumer.commitSync();
    }
    return numbers;
  }
}
