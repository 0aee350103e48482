package io.covey;

/** The node, or the parent of a new one, does not exist. */
public final class NoNodeException extends CoveyException {
  private static final long serialVersionUID = 1;

  /** Creates the exception, for example in a test. */
  public NoNodeException(String message) {
    super(Status.NO_NODE, message);
  }
}
