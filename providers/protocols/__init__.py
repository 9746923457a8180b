"""One file for each SDK, with `connect(target) -> Client`. Each is imported at first use."""
