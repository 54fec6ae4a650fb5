"""The policy systems: one folder each."""
