from django.urls import include, path

from apps.alerts.pages import views

pages = [
    path("", views.channels, name="channels"),
    path("new/", views.channel_kinds, name="channel_kinds"),
    path("new/<slug:kind>/", views.channel_new, name="channel_new"),
    path("<int:pk>/", views.channel, name="channel"),
    path("<int:pk>/edit/", views.channel_edit, name="channel_edit"),
    path("<int:pk>/test/", views.channel_test, name="channel_test"),
    path("<int:pk>/retire/", views.channel_retire, name="channel_retire"),
    path("deliveries/<int:pk>/resend/", views.delivery_resend, name="delivery_resend"),
]
urlpatterns = [path("t/<slug:slug>/channels/", include(pages))]
