package io.covey;

/** The node already exists. */
public final class NodeExistsException extends CoveyException {
  private static final long serialVersionUID = 1;

  /** Creates the exception, for example in a test. */
  public NodeExistsException(String message) {
    super(Status.NODE_EXISTS, message);
  }
}
