"""Heavy but legal loads, none of which may stall a server. docs/testing.md gives the method."""
