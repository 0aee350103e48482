"""Random faults on real servers under concurrent clients. docs/testing.md gives the method."""
