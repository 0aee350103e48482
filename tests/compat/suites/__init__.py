"""Other projects' clients and test suites, which `make compat` installs and runs."""
