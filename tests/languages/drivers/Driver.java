import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Reads commands and writes answers. A word of an answer is a byte array, or an object to print.
 */
abstract class Driver {
  static final List<?> NOTHING = List.of();

  private String[] words;

  abstract List<?> perform(String command) throws Exception;

  final void serve() throws Exception {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      words = line.split(" ");
      System.out.println(
          perform(words[0]).stream().map(Driver::encode).collect(Collectors.joining(" ")));
    }
    System.exit(0);
  }

  final byte[] data(int index) {
    return URLDecoder.decode(words[index], ISO_8859_1).getBytes(ISO_8859_1);
  }

  final String text(int index) {
    return new String(data(index), UTF_8);
  }

  final List<String> textsFrom(int index) {
    return IntStream.range(index, words.length).mapToObj(this::text).toList();
  }

  final int number(int index) {
    return Integer.parseInt(words[index]);
  }

  final Duration timeout(int index) {
    return Duration.ofMillis(number(index));
  }

  private static String encode(Object word) {
    byte[] bytes = word instanceof byte[] data ? data : word.toString().getBytes(UTF_8);
    return URLEncoder.encode(new String(bytes, ISO_8859_1), ISO_8859_1).replace("+", "%20");
  }
}
