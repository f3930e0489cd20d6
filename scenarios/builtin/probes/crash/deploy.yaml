name: The events in hand survive a deployment
rule: Answer 2xx only once the event is safely stored (guide §4).
cause: On SIGTERM the receiver drops events that it had accepted.
fix: Store each event before you answer, and remove a job only after its work.
cost: Every deployment loses the events in hand, and Sursa never sends them again.
plain: true
invariants: true
needs: [handled, exec]
follows: [crash/after-ack, crash/mid-work]
focused: true
stage: 3
order: 20
steps:
  - request: default   # so that no earlier job is in hand
    expect: { handled: true }
  - send: default
    count: 20
  - restart: { signal: term }
