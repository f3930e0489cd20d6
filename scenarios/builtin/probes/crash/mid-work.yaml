name: An event survives a crash at any point of its handling
rule: Answer 2xx only once the event is safely stored (guide §4).
fix: Store the event in one transaction before you answer, and keep it until its work is done.
cost: Every crash loses the events in hand, and Sursa never sends them again.
plain: true
invariants: true
needs: [handled, exec]
follows: [crash/after-ack]
focused: true
stage: 3
order: 50
steps:
  - send: default
    fault: { do: kill, at: every }
  - send: every   # only the points that those of a new card did not cover
    after: default
    fault: { do: kill, at: every }
