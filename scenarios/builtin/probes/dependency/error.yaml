name: No event is lost when the server refuses a write
rule: Answer 2xx only once the event is safely stored (guide §4).
fix: Let a deadlock or any other error of a write fail the request or the job, so that it is tried again.
cost: Each deadlock, read-only replica or full Redis loses the event in hand.
plain: true
invariants: true
needs: [handled, dependency]
follows: [dependency/cut]
focused: true
stage: 4
order: 60   # last, since a worker may end a while after a refusal
steps:
  - send: default
    fault: { do: error }
  - send: every   # only the points that those of a new card did not cover
    after: default
    fault: { do: error }
