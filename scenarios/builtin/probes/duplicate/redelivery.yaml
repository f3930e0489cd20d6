name: A redelivery is handled once
rule: >-
  One event can arrive more than once: keep its id and skip those already seen (guide §6).
cost: Each manual redelivery does the work a second time.
plain: true
invariants: true
follows: [duplicate/retry]
focused: true
stage: 2
order: 5   # so that the events of order/lifecycle come in between too
steps:
  - request: default
    as: event
    expect: { handled: true }   # a copy that is still queued can hide the fault
  - request: default   # a redelivery comes after other events
    count: 8
    expect: { handled: true }
  - request: event
    delivery: new
    attempt: 1
    cause: >-
      The receiver answers a duplicate with an error, so Sursa goes on retrying it and the queue
      waits for 65 hours.
    fix: Answer 2xx to an id that you have stored already (INSERT ... ON CONFLICT DO NOTHING).
  - expect: { handled: 1 }
    cause: >-
      The receiver does not keep the id of every event. It may keep only the latest few, or go by
      X-KB-Delivery, which is new in a redelivery. Or it runs as several processes, each with the
      ids in its own memory.
    fix: Use the event's id (webhook-id) as the unique key, in a store that all processes share.
