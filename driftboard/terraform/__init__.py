"""State, plan and lock files. Knows no policy system."""
