"""What runs have changed: the past of their files, what a fork wrote, and the ledger of writes."""
