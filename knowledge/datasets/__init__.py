"""Tables in the Library: their import into snapshots, and SQL over those."""
