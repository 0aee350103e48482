package io.covey;

import java.util.OptionalInt;

/**
 * The failure of a call. The failures that programs usually handle have subclasses, and {@link
 * #status} tells every kind apart.
 */
public class CoveyException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The kind of failure. */
  private final Status status;

  /** The index of the operation that failed a transaction, or -1. */
  int failedOperation = -1;

  /** Creates the exception, for example in a test. */
  public CoveyException(Status status, String message) {
    super(message);
    this.status = status;
  }

  /** Returns the kind of failure. */
  public Status status() {
    return status;
  }

  /** Returns the index of the operation that failed, if this is the failure of a transaction. */
  public OptionalInt failedOperation() {
    return failedOperation < 0 ? OptionalInt.empty() : OptionalInt.of(failedOperation);
  }

  static CoveyException of(Status status, String message) {
    return switch (status) {
      case NO_NODE -> new NoNodeException(message);
      case NODE_EXISTS -> new NodeExistsException(message);
      case BAD_VERSION -> new ConflictException(message);
      case NOT_EMPTY -> new NotEmptyException(message);
      case HISTORY_TRIMMED -> new HistoryTrimmedException(message);
      case TOO_LARGE -> new TooLargeException(message);
      case TIMEOUT -> new TimedOutException(message);
      case UNAVAILABLE, READ_ONLY -> new UnavailableException(status, message);
      case LOCK_LOST -> new LockLostException(message);
      case CLOSED -> new ClosedException(message);
      case OUTCOME_UNKNOWN -> new OutcomeUnknownException(message);
      default ->
          status.isRetryable()
              ? new RetryableException(status, message)
              : new CoveyException(status, message);
    };
  }
}
