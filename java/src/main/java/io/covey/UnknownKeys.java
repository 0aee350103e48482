package io.covey;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Carries the JSON keys that a codec drops, such as a newer writer's, through an update. */
final class UnknownKeys {
  private static final Pattern ESCAPE = Pattern.compile("\\\\(?:u(\\p{XDigit}{4})|(.))");

  /** A member of a JSON object. The key and the value are both JSON text, exactly as written. */
  private record Member(String key, String value) {}

  private UnknownKeys() {}

  /**
   * Returns {@code next} with the keys that {@code stored} has and {@code understood} lacks, at any
   * depth. An array is kept if it has not changed, and is otherwise replaced whole.
   *
   * @param understood what the codec writes after reading {@code stored}
   */
  static String carry(String stored, String understood, String next) {
    if (stored.equals(understood)) {
      return next;
    }
    if (next.startsWith("[") && next.equals(understood)) {
      return stored;
    }
    Map<String, Member> all = members(stored);
    Map<String, Member> known = members(understood);
    Map<String, Member> wanted = members(next);
    if (all == null || known == null || wanted == null) {
      return next;
    }
    StringJoiner merged = new StringJoiner(",", "{", "}");
    all.forEach(
        (name, member) -> {
          if (!known.containsKey(name) && !wanted.containsKey(name)) {
            merged.add(member.key() + ":" + member.value());
          }
        });
    wanted.forEach(
        (name, member) -> {
          String value = member.value();
          if (all.containsKey(name) && known.containsKey(name)) {
            value = carry(all.get(name).value(), known.get(name).value(), value);
          }
          merged.add(member.key() + ":" + value);
        });
    return merged.toString();
  }

  /** Returns the members of a JSON object by name, or null if the JSON is not an object. */
  private static Map<String, Member> members(String json) {
    String object = json.strip();
    if (!object.startsWith("{") || !object.endsWith("}")) {
      return null;
    }
    String inside = object.substring(1, object.length() - 1);
    Map<String, Member> members = new LinkedHashMap<>();
    for (String member : inside.isBlank() ? List.<String>of() : split(inside, ',')) {
      List<String> parts = split(member, ':');
      if (parts.size() != 2) {
        return null;
      }
      String name = ESCAPE.matcher(parts.get(0)).replaceAll(e -> unescape(e.group(1), e.group(2)));
      members.put(name, new Member(parts.get(0), parts.get(1)));
    }
    return members;
  }

  /** Splits at the separators that are outside strings, objects and arrays. */
  private static List<String> split(String json, char separator) {
    List<String> parts = new ArrayList<>();
    int start = 0;
    int depth = 0;
    boolean quoted = false;
    for (int i = 0; i < json.length(); i++) {
      char c = json.charAt(i);
      if (c == '"') {
        quoted = !quoted;
      } else if (quoted) {
        i += c == '\\' ? 1 : 0;
      } else if (c == '{' || c == '[') {
        depth++;
      } else if (c == '}' || c == ']') {
        depth--;
      } else if (c == separator && depth == 0) {
        parts.add(json.substring(start, i).strip());
        start = i + 1;
      }
    }
    parts.add(json.substring(start).strip());
    return parts;
  }

  private static String unescape(String hex, String letter) {
    if (hex != null) {
      return Matcher.quoteReplacement(Character.toString(Integer.parseInt(hex, 16)));
    }
    int control = "bfnrt".indexOf(letter);
    return Matcher.quoteReplacement(
        control < 0 ? letter : "\b\f\n\r\t".substring(control, control + 1));
  }
}
