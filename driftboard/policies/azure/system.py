from driftboard.core.system import System

AZURE = System("azure", "azure", (), lambda _: False, lambda _: (), lambda _: None)
