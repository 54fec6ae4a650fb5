from driftboard.core.system import System

AWS = System("aws", "aws", (), lambda _: False, lambda _: (), lambda _: None)
