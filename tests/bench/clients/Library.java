import java.util.List;
import java.util.function.Consumer;

/** One session, through io.covey or through Curator. */
interface Library {
  byte[] get(String path) throws Exception;

  /** Passes null to the consumer if the get fails. */
  void get(String path, Consumer<byte[]> then) throws Exception;

  void set(String path, byte[] value) throws Exception;

  void setAll(List<String> paths, byte[] value) throws Exception;

  List<String> children(String path) throws Exception;

  void createAndDelete(String path, byte[] value) throws Exception;

  /** Adds an instance to a service of this size and sees it there, and then sees it gone. */
  void registerAndRemove(String service, int size) throws Exception;

  void whileLocked(Runnable work) throws Exception;

  void putJobs(String queue, int count, byte[] value) throws Exception;

  /** Starts a worker that adds one job for each that it finishes, and counts it as a step. */
  void startWorker(String queue, byte[] value) throws Exception;

  void increment(String counter) throws Exception;

  void close();
}
