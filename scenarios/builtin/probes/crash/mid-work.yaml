name: An event survives a crash at any point of its handling
rule: Answer 2xx only once the event is safely stored (guide §4).
fix: Store the event in one transaction before you answer, and keep it until its work is done.
cost: Every crash loses the events in hand, and Sursa never sends them again.
plain: true
invariants: true
needs: [handled, exec]
follows: [crash/after-ack]
focused: true
stage: 4
order: 50
steps:
  - send: default
    fault: { do: kill, at: every }
  - send: default
    count: 20
    cause: A crash in the midst of a backlog loses events that had been accepted.
  - restart: true
