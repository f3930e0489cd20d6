"""Receivers on Django. KIND=celery works in a task, and any other kind before it answers.

Each is correct unless FLAW names a mistake. As a command, this makes the tables that are missing.
"""

import json
import os
from datetime import datetime, timedelta
from typing import Any

import django
from celery import Celery
from django.core.wsgi import get_wsgi_application
from django.db import IntegrityError, OperationalError, connection, models, transaction
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.utils import timezone

from common import FLAW, Event, call_with_key, is_signed, keep_sweeping

os.environ["DJANGO_SETTINGS_MODULE"] = "django_settings"
django.setup()
app = Celery(broker=os.environ.get("REDIS_URL"))
QUEUED = os.environ["KIND"] == "celery"


class Delivery(models.Model):
    number = models.BigAutoField(primary_key=True)
    event_id = models.CharField(max_length=100, unique=True, db_column="id")
    body = models.TextField()
    status = models.CharField(max_length=10, default="new")
    due_at = models.DateTimeField(default=timezone.now)

    class Meta:
        app_label, db_table = "app", "inbox"


class Card(models.Model):
    id = models.CharField(max_length=100, primary_key=True)
    created_at = models.DateTimeField()
    sequence = models.BigIntegerField()
    card = models.TextField()

    class Meta:
        app_label, db_table = "app", "cards"


class Effect(models.Model):
    number = models.BigAutoField(primary_key=True)
    event_id = models.CharField(max_length=100)

    class Meta:
        app_label, db_table = "app", "effects"


def apply(event: Event) -> None:
    if not event["type"].startswith("card."):
        return
    created_at = datetime.fromisoformat(event["created_at"])
    fields = {"created_at": created_at, "sequence": event["sequence"], "card": json.dumps(event.get("data", {}).get("card"))}
    cards = Card.objects if FLAW == "no-lock" else Card.objects.select_for_update()
    card, _ = cards.get_or_create(id=event["object"]["id"], defaults=fields)
    if (card.created_at, card.sequence) < (created_at, event["sequence"]):
        Card(id=card.id, **fields).save()
    if QUEUED:
        call_with_key(event)
    else:
        Effect.objects.create(event_id=event["id"])


@app.task(acks_late=FLAW != "early-ack", reject_on_worker_lost=True, autoretry_for=(Exception,), max_retries=None)
def finish(number: int) -> None:
    with transaction.atomic():
        delivery = Delivery.objects.select_for_update().filter(number=number, status="new").first()
        if delivery:
            apply(json.loads(delivery.body))
            Delivery.objects.filter(number=number).update(status="done")


def store_and_queue(event: Event) -> None:
    """A duplicate is queued too, since its first attempt may have ended before that."""
    with transaction.atomic():
        delivery, _ = Delivery.objects.get_or_create(event_id=event["id"], defaults={"body": json.dumps(event)})
        if FLAW == "before-commit":
            finish.delay(delivery.number)
        else:
            transaction.on_commit(lambda: finish.delay(delivery.number))


def sweep() -> None:
    try:
        for delivery in Delivery.objects.filter(status="new", due_at__lt=timezone.now() - timedelta(minutes=10)):
            finish.delay(delivery.number)
            Delivery.objects.filter(number=delivery.number).update(due_at=timezone.now())
    finally:
        connection.close()


def is_new(event: Event) -> bool:
    if FLAW == "check-then-insert":
        return not Effect.objects.filter(event_id=event["id"]).exists()
    try:
        with transaction.atomic():
            Delivery.objects.create(event_id=event["id"], status="done")
    except IntegrityError:
        return False
    return True


def work_now(event: Event) -> None:
    try:
        with transaction.atomic():
            if is_new(event):
                apply(event)
    except OperationalError as error:
        # In MariaDB, the codes from 2000 on are a connection's, and those below are the server's refusals.
        swallowed = FLAW == "swallows" or FLAW == "swallows-deadlock" and error.args[0] < 2000
        if not swallowed:
            raise


def receive(request: HttpRequest) -> HttpResponse:
    if not is_signed(request.headers.get, request.body):
        return HttpResponse(status=400)
    accept = store_and_queue if QUEUED else work_now
    accept(json.loads(request.body))
    return HttpResponse(status=204)


urlpatterns = [path("sursa", receive)]


def start() -> Any:
    # The sweep would make up for these mistakes, ten minutes late.
    if QUEUED and FLAW not in ("no-sweep", "early-ack", "before-commit"):
        keep_sweeping(sweep)
    return get_wsgi_application()


if __name__ == "__main__":
    tables: list[Any] = [Delivery, Card, Effect]
    for model in tables:
        if model._meta.db_table not in connection.introspection.table_names():
            with connection.schema_editor() as editor:
                editor.create_model(model)
