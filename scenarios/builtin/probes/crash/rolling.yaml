name: A rolling restart loses nothing, and the new instances serve
rule: Store a genuine event and answer 2xx within 10 seconds (guide §4).
cause: >-
  The new instances worked until the old ones shut down. Their shutdown removes something that the
  new ones need, such as a queue, a consumer group or a file, or drops the events in hand.
fix: On SIGTERM, finish or give back the jobs in hand, and remove only what is this process's own.
cost: Every deployment loses events, or leaves a receiver that handles none.
plain: true
invariants: true
needs: [handled, instances]
follows: [crash/deploy]
focused: true
only_with: instances
stage: 3
order: 55
steps:
  - send: default
    count: 10
  - restart: rolling
  - send: default
    count: 4
