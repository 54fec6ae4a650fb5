from django.urls import path

from apps.drifts.pages import actions, drift, events, noise, overview, policies, policy, queue

urlpatterns = [
    path("", overview.overview, name="overview"),
    path("queue/", queue.queue, name="queue"),
    path("triage/", actions.act, name="triage"),
    path("noise/", noise.noise, name="noise"),
    path("t/<slug:slug>/", events.timeline, name="timeline"),
    path("t/<slug:slug>/drifts/<int:pk>/", drift.drift_page, name="drift"),
    path("t/<slug:slug>/policies/", policies.policies, name="policies"),
    path("t/<slug:slug>/policies/<int:pk>/", policy.policy_page, name="policy"),
]
