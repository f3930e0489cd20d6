import os
from urllib.parse import urlsplit

url = urlsplit(os.environ["DATABASE_URL"])
engine = {"postgres": "postgresql", "mysql": "mysql", "sqlite": "sqlite3"}[url.scheme]

DATABASES = {
    "default": {
        "ENGINE": f"django.db.backends.{engine}",
        "NAME": url.path if url.scheme == "sqlite" else url.path[1:],
        "USER": url.username,
        "PASSWORD": url.password,
        "HOST": url.hostname,
        "PORT": url.port,
    }
}
SECRET_KEY = "unused"
ALLOWED_HOSTS = ["*"]
ROOT_URLCONF = "django_app"
USE_TZ = True
TIME_ZONE = "UTC"
