name: An older event for another card is handled
rule: >-
  Compare created_at or sequence with what you hold for the same object, and skip an older event
  (guide §6).
cost: A manual redelivery is dropped, while Sursa shows it as delivered.
plain: true
invariants: true
requires: [order/gap]
focused: true
stage: 1
order: 130
steps:
  - create: default
    as: older
    card: one
  - request: default
    card: another
    expect: { handled: true }
  - request: older
    expect: { status: 2xx, handled: true }
    cause: The receiver keeps one latest sequence or time for all objects.
    fix: Compare only with what you hold for the same object.
