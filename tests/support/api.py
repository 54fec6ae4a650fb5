"""A client of the REST API."""

import json

from django.test import Client

from apps.tenants import tokens
from tests.support.tenants import resource_of


class Caller:
    """Holds a new token of the tenant. A path without a leading slash is under the tenant's own."""

    def __init__(self, tenant, role="operator"):
        self.token = tokens.issue(tenant, "robot", role, 30, "test")
        self.root = f"/api/v1/tenants/{tenant.slug}"
        self.client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {self.token}"})

    def send(self, method, path, body=b"", **options):
        address = path if path.startswith(("/", "http")) else f"{self.root}/{path}"
        data = body if isinstance(body, bytes) else json.dumps(body)
        return self.client.generic(method, address, data, "application/json", **options)

    def call(self, method, path, body=b""):
        response = self.send(method, path, body)
        assert response.status_code in (200, 202), response.content
        return response.json()

    def get(self, path):
        return self.call("GET", path)

    def every(self, path):
        """The results of all pages."""
        results = []
        while path:
            page = self.get(path)
            results, path = results + page["results"], page["next"]
        return results


def problem(response, status):
    """The detail of what must be a problem document with this status."""
    assert (response.status_code, response["Content-Type"]) == (status, "application/problem+json"), response.content
    document = response.json()
    assert document.keys() == {"type", "title", "status", "detail", "errors"}
    assert document["status"] == status
    return document["detail"]


def plan_of(before, after, **more):
    """A plan that changes one live object into another."""
    type_name, name, values, _ = resource_of(before)
    change = {"actions": ["update"], "before": values, "after": resource_of(after)[2]}
    entry = {"address": f"{type_name}.{name}", "mode": "managed", "type": type_name, "change": change}
    return {"format_version": "1.2", "planned_values": {}, "resource_changes": [entry], **more}
