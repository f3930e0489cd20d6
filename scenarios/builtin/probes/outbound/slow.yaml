name: The answer does not wait for an outside service
advised: true
rule: Answer 2xx within 10 seconds, and do the work afterwards (guide §4).
fix: Store the event, answer, and make the call from a worker.
cost: When that service is slow, deliveries time out, are sent again, and pause the webhook.
plain: true
invariants: true
needs: [outbound]
focused: true
optional: true
stage: 4
order: 20
steps:
  - send: default
    fault: { do: hold }
  - send: every   # only the points that those of a new card did not cover
    after: default
    fault: { do: hold }
