name: A lost event that is older than the card's state changes nothing
rule: >-
  Compare created_at or sequence with what you hold for the same object, and skip an older event
  (guide §6, §7).
cost: Each reconciliation rolls cards back, and nothing tells you.
plain: true
invariants: true
needs: [state, reconcile]
follows: [order/older-after-newer, feed/reconcile, feed/watermark, duplicate/retry]
requires: [feed/reconcile]
focused: true
stage: 2
order: 40
steps:
  - send: default
    lost: true
  - send: default
    as: newer
    expect: { state: newer }
  - reconcile: true
    expect: { state: newer }
    cause: The reconciler applies an event without comparing its age, or needs the sequence, which the feed does not have.
    fix: Store created_at with each card, and compare the feed's events with that.
