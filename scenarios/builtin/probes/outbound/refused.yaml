name: A call that is refused for good holds up no other event
advised: true
rule: Answer 2xx within 10 seconds, and do the work afterwards (guide §4).
fix: Make the call from a worker, and set the job aside when the service refuses it with a 4xx.
cost: One message that the service will never take stops all later ones.
plain: true
invariants: true
needs: [outbound]
focused: true
optional: true
stage: 4
order: 25
steps:
  - send: default
    fault: { do: reject }
  - send: every   # only the points that those of a new card did not cover
    after: default
    fault: { do: reject }
