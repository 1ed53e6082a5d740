"""`decode`: from its arguments to the core, and back to a single score or a map."""
