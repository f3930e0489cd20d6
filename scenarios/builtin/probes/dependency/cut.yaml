name: No event is lost when a connection fails at any point of its handling
rule: Answer 2xx only once the event is safely stored (guide §4).
fix: Store the event in one transaction before you answer, and keep it until its work is done.
cost: Each failover or restart of that server loses the events in hand.
plain: true
invariants: true
needs: [handled, dependency]
focused: true
stage: 4
order: 30
steps:
  - send: default
    fault: { do: [cut, down], at: every }
  - send: every   # only the points that those of a new card did not cover
    after: default
    fault: { do: [cut, down], at: every }
