"""The `driftboard` command."""
