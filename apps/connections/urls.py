from django.urls import include, path

from apps.connections.pages import views

pages = [
    path("", views.connections, name="connections"),
    path("new/<slug:side>/", views.connection_kinds, name="connection_kinds"),
    path("new/<slug:side>/<slug:kind>/", views.connection_new, name="connection_new"),
    path("<int:pk>/", views.connection, name="connection"),
    path("<int:pk>/edit/", views.connection_edit, name="connection_edit"),
    path("<int:pk>/test/", views.connection_test, name="connection_test"),
    path("<int:pk>/retire/", views.connection_retire, name="connection_retire"),
    path("<int:pk>/states/<int:state_pk>/retire/", views.state_retire, name="state_retire"),
]
urlpatterns = [path("t/<slug:slug>/connections/", include(pages))]
