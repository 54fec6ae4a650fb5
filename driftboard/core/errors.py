class InputError(Exception):
    """Input that cannot be used. The message is for the person who supplied it."""


# What code written for well-formed policies raises when it meets another shape. It is caught where there is a safe
# answer: an unreadable object is refused, a rule explains nothing, a judge claims no direction.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, OverflowError)
