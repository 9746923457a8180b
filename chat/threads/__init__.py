"""Private trees of messages, and the events that change them."""
