from driftboard.core.system import System

GCP = System("gcp", "gcp", (), lambda _: False, lambda _: (), lambda _: None)
