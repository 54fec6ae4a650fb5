from django.urls import path

from apps.drifts.pages import actions, drift, noise, overview, policies, policy, queue, timeline

urlpatterns = [
    path("", overview.overview, name="overview"),
    path("queue/", queue.queue, name="queue"),
    path("triage/", actions.act, name="triage"),
    path("noise/", noise.noise, name="noise"),
    path("t/<slug:slug>/", timeline.timeline, name="timeline"),
    path("t/<slug:slug>/drifts/<int:pk>/", drift.drift_page, name="drift"),
    path("t/<slug:slug>/policies/", policies.policies, name="policies"),
    path("t/<slug:slug>/policies/<int:pk>/", policy.policy_page, name="policy"),
]
