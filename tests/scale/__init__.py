"""Three servers at the usual size and at ten times it. docs/testing.md gives the method."""
