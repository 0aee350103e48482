"""The `covey` command and the files that deploy it, as an operator uses them."""
