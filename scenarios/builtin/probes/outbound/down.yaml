name: A call that fails is made again
rule: Once you have answered 2xx, Sursa does not send the event again (guide §4).
fix: Keep the job until the service has answered 2xx.
cost: Whenever that service has a bad minute, its messages are lost for good.
plain: true
invariants: true
needs: [outbound]
focused: true
optional: true
stage: 4
order: 10
steps:
  - send: default
    fault: { do: [503, 429:1s, close] }
  - send: every   # only the points that those of a new card did not cover
    after: default
    fault: { do: [503, 429:1s, close] }
