from base64 import b64encode
from secrets import token_bytes
from typing import Any

from django import forms

from apps.alerts.channels.webhook import Webhook
from apps.alerts.models import Channel
from apps.alerts.routes import MessageSettings
from apps.connections.pages.forms import SettingsForm

ROUTES = set(MessageSettings.model_fields)


class ChannelForm(SettingsForm):
    rare = {"issue_type", "close_transition", "fields", "close_code"}
    harmless = ROUTES | rare | {"project", "assignment_group"}

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.made_key = ""
        self.signs = self.row.kind == Webhook.kind
        if not self.row.pk:
            self.fields["name"].help_text = "Such as platform-team. It cannot be changed later."
        if self.signs:
            key = self.fields["secret"]
            key.required = False
            if self.row.pk:
                self.fields["new_key"] = forms.BooleanField(label="Make a new signing key", required=False)
            else:
                key.help_text = "Leave it blank, and one is made and shown to you once."

    def section_of(self, name: str) -> str:
        return "routes" if name in ROUTES else super().section_of(name)

    def clean(self) -> None:
        wants_key = self.signs and (not self.row.pk or self.cleaned_data["new_key"])
        if wants_key and self.cleaned_data.get("secret") == "":
            self.cleaned_data["secret"] = self.made_key = f"whsec_{b64encode(token_bytes(32)).decode()}"
        super().clean()

    def filled_row(self) -> Channel:
        row = super().filled_row()
        assert isinstance(row, Channel)
        # That result was of other settings.
        row.last_result, row.last_ok, row.last_result_at = "", None, None
        return row
