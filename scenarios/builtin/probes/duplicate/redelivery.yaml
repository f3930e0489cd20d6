name: A redelivery is handled once
rule: >-
  One event can arrive more than once: keep its id and skip those already seen (guide §6).
cost: Each manual redelivery does the work a second time.
plain: true
steps:
  - request: default
    as: event
  - request: event
    delivery: new
    attempt: 1
    cause: >-
      The receiver answers a duplicate with an error, so Sursa goes on retrying it and the queue
      waits for 65 hours.
    fix: Answer 2xx to an id that you have stored already (INSERT ... ON CONFLICT DO NOTHING).
  - expect: { handled: 1 }
    cause: >-
      The receiver does not know events by their id: X-KB-Delivery and X-KB-Attempt are new in a
      redelivery.
    fix: Use the event's id (webhook-id) as the unique key.
