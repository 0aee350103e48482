package io.covey;

/** A write was sent, and may have been applied or may yet be. Read before you repeat it. */
public final class OutcomeUnknownException extends CoveyException {
  private static final long serialVersionUID = 1;

  /** Creates the exception, for example in a test. */
  public OutcomeUnknownException(String message) {
    super(Status.OUTCOME_UNKNOWN, message);
  }
}
