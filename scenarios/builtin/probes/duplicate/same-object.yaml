name: Two like events for one card are both handled
rule: Only the event's id tells a duplicate (guide §6).
cost: Later changes to a card are silently dropped.
plain: true
invariants: true
focused: true
stage: 1
order: 90
steps:
  - request: default
    as: first
    expect: { handled: true }
  - request: default
    same_data: first
    expect: { status: 2xx, handled: true }
    cause: >-
      The receiver takes a second event for the same card, or with the same content, for a
      duplicate.
    fix: Use the event's id as the key, not the card's id, the type or a hash of the data.
