package io.covey;

/** The node, or the parent of a new one, does not exist. */
public final class NoNodeException extends CoveyException {
  private static final long serialVersionUID = 1;

  NoNodeException(String message) {
    super(Status.NO_NODE, message);
  }
}
