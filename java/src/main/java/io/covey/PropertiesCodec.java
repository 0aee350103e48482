package io.covey;

import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.util.Properties;
import java.util.stream.Collectors;

/** The codec behind {@link Codec#PROPERTIES}. */
final class PropertiesCodec implements Codec<Properties> {
  /** Equal values give equal text, because this sorts the lines and drops the JDK's date. */
  @Override
  public String encode(Properties value) throws IOException {
    StringWriter text = new StringWriter();
    value.store(text, null);
    return text.toString()
        .lines()
        .filter(line -> !line.startsWith("#"))
        .sorted()
        .map(line -> line + "\n")
        .collect(Collectors.joining());
  }

  @Override
  public Properties decode(String text) throws IOException {
    Properties value = new Properties();
    value.load(new StringReader(text));
    return value;
  }
}
