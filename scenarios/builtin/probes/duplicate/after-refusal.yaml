name: An event is handled after a forgery with its id
rule: >-
  One event can arrive more than once: keep its id and skip those already seen (guide §6).
cost: >-
  Once a wrong secret is mended, the retries are dropped as duplicates: events are lost while
  Sursa counts them as delivered.
plain: true
invariants: true
follows: [signature/wrong-secret, duplicate/retry]
focused: true
stage: 1
order: 270
steps:
  - request: default
    as: event
    signature: forged
    expect: { status: [2xx, 3xx, 4xx, 5xx, closed] }   # signature/wrong-secret judges this answer
  - request: event
    expect: { status: 2xx, handled: 1 }
    cause: The receiver marks an id as seen, or acts on it, before it has verified the request.
    fix: Verify first, and record the id only together with the verified event.
