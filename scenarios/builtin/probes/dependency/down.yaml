name: No event is lost while a dependency is down
rule: Answer 2xx only once the event is safely stored (guide §4).
fix: Answer 500 or 503 when the event cannot be stored, so that Sursa tries again.
cost: Every event that arrives during an outage is lost, while Sursa counts it as delivered.
plain: true
invariants: true
needs: [handled, breakable]
focused: true
stage: 4
order: 40
steps:
  - send: default
    fault: { do: down, at: start }
