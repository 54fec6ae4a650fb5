from driftboard.core.system import System

POWER_PLATFORM = System("power-platform", "power-platform", (), lambda _: False, lambda _: (), lambda _: None)
