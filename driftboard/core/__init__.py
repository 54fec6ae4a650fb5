"""Documents, pairing, rules, diff and verdicts. Pure, and knows no cloud."""
