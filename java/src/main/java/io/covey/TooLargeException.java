package io.covey;

/** The request or its reply is over a limit, which the message names. */
public final class TooLargeException extends CoveyException {
  private static final long serialVersionUID = 1;

  /** Creates the exception, for example in a test. */
  public TooLargeException(String message) {
    super(Status.TOO_LARGE, message);
  }
}
