name: An older event does not overwrite a newer one
rule: >-
  Compare created_at or sequence with what you hold for the same object, and skip an older event
  (guide §6).
cost: A redelivery or a reconciliation rolls a card back, and nothing tells you.
plain: true
invariants: true
requires: [order/gap]
focused: true
stage: 1
order: 110
steps:
  - create: default
    as: older
  - request: default
    as: newer
    expect: { state: newer }   # or parallel workers could get it right by luck
  - request: older
    cause: >-
      The receiver answers an out-of-date event with an error, so Sursa retries it and the queue
      waits for 65 hours.
    fix: Answer 2xx to it, and change nothing.
  - expect: { state: newer }
    cause: The receiver keeps whichever event came last.
    fix: Store each object's sequence or created_at, and apply an event only if it is not older.
