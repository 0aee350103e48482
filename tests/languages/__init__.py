"""Tests across languages: the same scenarios in each, shared locks, and the guides' examples."""
