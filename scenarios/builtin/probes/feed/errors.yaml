name: A reconciliation that meets an error misses nothing
rule: Reconcile with the event feed on a schedule, skipping the events already seen (guide §7).
cause: After an error from the feed, the reconciler's next run does not go back for what it missed.
fix: Move the watermark only after the last page has been read.
cost: The events that were lost before one bad answer of the API stay lost.
plain: true
invariants: true
needs: [reconcile]
follows: [feed/reconcile, feed/watermark, duplicate/retry]
requires: [feed/reconcile]
focused: true
optional: true
stage: 2
order: 30
steps:
  - &lose { send: default, count: 3, lost: true }
  - api: { answers: [401], page: 2 }
  - reconcile: true
  - api: [200, 500]
  - reconcile: true
  - *lose
  - api: [200, 401]
  - reconcile: true
  - *lose
  - api: [200, 429]
  - reconcile: true
  - api: [429]
  - reconcile: true
  - *lose
  - sleep: 1s   # so that a watermark set by a run that fails is past them
  - api: [500]
  - reconcile: true
  - api: { answers: [], page: 200 }
  - reconcile: true
