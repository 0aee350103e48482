"""Damages each file of a stopped server in many ways, and starts the server on the result."""
