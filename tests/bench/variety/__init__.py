"""Many kinds of work, through the wire and through each language."""
