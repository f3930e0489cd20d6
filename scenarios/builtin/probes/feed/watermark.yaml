name: A reconciliation reaches back far enough
rule: Reconcile with the event feed on a schedule, skipping the events already seen (guide §7).
cost: Just the events that reconciling is for stay lost.
plain: true
invariants: true
needs: [handled, reconcile]
follows: [feed/reconcile, duplicate/retry]
requires: [feed/reconcile]
focused: true
stage: 2
order: 50
steps:
  - send: default
    as: before
    card: one
    lost: true
  - send: default   # a second later than the lost one
    card: clock
  - send: default
    card: clock
  - reconcile: true
    expect: { event: before, handled: 1 }
    cause: The reconciler starts from the newest event that was delivered, so it misses one that was lost before that.
    fix: Keep a watermark that only the reconciler moves, or read a fixed span, such as the last three days.
  - send: default
    as: after
    card: another
    lost: true
  - reconcile: true
    expect: { event: after, handled: 1 }
    cause: The reconciler starts just after its last run, and created_at has whole seconds, so it misses an event of that very second.
    fix: Start a minute before the watermark. The ids of the events that come twice make that safe.
