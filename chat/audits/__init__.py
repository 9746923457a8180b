"""The audit of a reply, and its proof. Both are read from what its run stored anyway."""
