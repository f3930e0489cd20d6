name: An event is handled once when a write or a commit is slow
rule: Answer 2xx only once the event is safely stored (guide §4).
fix: Commit first. Only then answer, and only then let a worker know of the event.
cost: Whenever the database is slow, events are lost or handled twice.
plain: true
invariants: true
needs: [handled, dependency]
focused: true
stage: 2
order: 1
steps:
  - send: default
    fault: { do: hold, at: every }
  - send: every   # only the points that those of a new card did not cover
    after: default
    fault: { do: hold, at: every }
