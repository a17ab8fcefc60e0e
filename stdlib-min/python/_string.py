"""`string` imports this for its `Formatter`, which is not supported yet."""

