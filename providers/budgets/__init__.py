"""Daily and monthly limits on what model calls may use."""
