"""A Django view that nobody exempted from the default CSRF protection."""

import os
import secrets

from django.conf import settings
from django.core.management import execute_from_command_line
from django.http import HttpRequest, HttpResponse
from django.urls import path

settings.configure(
    SECRET_KEY=secrets.token_hex(),
    ALLOWED_HOSTS=["localhost", "127.0.0.1"],
    ROOT_URLCONF=__name__,
    MIDDLEWARE=["django.middleware.csrf.CsrfViewMiddleware"],
)


def receive(request: HttpRequest) -> HttpResponse:
    return HttpResponse(status=204)


urlpatterns = [path("sursa", receive)]

if __name__ == "__main__":
    execute_from_command_line(["django", "runserver", "--noreload", "127.0.0.1:" + os.environ["PORT"]])
