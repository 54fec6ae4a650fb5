from typing import Any

from apps.alerts.channels.base import Transport
from apps.alerts.channels.email import Email
from apps.alerts.channels.jira import Jira
from apps.alerts.channels.servicenow import ServiceNow
from apps.alerts.channels.slack import Slack
from apps.alerts.channels.teams import Teams
from apps.alerts.channels.webhook import Webhook

CHANNELS: dict[str, type[Transport[Any]]] = {
    channel.kind: channel for channel in (Email, Teams, Slack, Webhook, Jira, ServiceNow)
}
