"""Measures Driftboard against its goals for speed: `python -m benchmark`. docs/performance.md has the figures."""
