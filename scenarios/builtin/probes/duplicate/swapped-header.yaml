name: A replay with another X-KB-Event-Id is handled once
advised: true
rule: >-
  One event can arrive more than once: keep its id and skip those already seen (guide §6).
cost: Anyone who has recorded a delivery can have it handled again and again for 5 minutes.
plain: true
invariants: true
follows: [duplicate/retry]
focused: true
stage: 1
order: 100
steps:
  - request: default
    as: event
    expect: { handled: true }   # a copy that is still queued can hide the fault
  - request: event
    headers: { X-KB-Event-Id: "{{new_id}}" }
    expect: { status: [2xx, refused, 5xx], handled: 1 }
    cause: >-
      The receiver does not know duplicates by a signed id: no signature covers X-KB-Event-Id.
    fix: Use the id in the body, or webhook-id if you verify the standard signature.
