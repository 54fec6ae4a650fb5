"""Signing in to each cloud, in the one way that a connection names. No default credential chain is ever tried."""
