"""The only code that calls a cloud or a state backend. It only reads."""
