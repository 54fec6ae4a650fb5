from django.apps import AppConfig


class ScansConfig(AppConfig):
    name = "apps.scans"

    def ready(self) -> None:
        from apps.scans import retiring  # noqa: F401
