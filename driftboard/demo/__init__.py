"""Sample tenants for `driftboard demo`."""
