name: A reconciliation handles each lost event once
rule: Reconcile with the event feed on a schedule, skipping the events already seen (guide §7).
cost: What an outage of over three days loses stays lost, or is done again every hour.
plain: true
invariants: true
needs: [handled, reconcile]
follows: [duplicate/retry]
focused: true
stage: 2
order: 20
steps:
  - send: default
    as: delivered
  - send: default
    as: lost
    count: 250   # the feed gives at most 200 a page here
    lost: true
  - reconcile: true
    expect: { event: lost, handled: true }
    cause: >-
      The reconciler misses events. The feed comes in pages, and its events have no sequence,
      payload or test.
    fix: Pass next_cursor as cursor= until it is null, and store each event as a delivery would be.
  - reconcile: true
    expect:
      - { event: lost, handled: 1 }
      - { event: delivered, handled: 1 }
    cause: The reconciler handles events that were handled before.
    fix: Put the feed's events through the same inbox, and the same unique key, as deliveries.
