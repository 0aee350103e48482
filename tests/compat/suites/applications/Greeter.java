/** The service that Dubbo carries. */
public interface Greeter {
  /** The name of the provider that answers. */
  String name();
}
