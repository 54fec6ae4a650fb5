"""The direction and the headline of each real change."""
