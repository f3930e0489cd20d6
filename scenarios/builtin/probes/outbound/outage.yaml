name: A call is made after the service has been down for ten minutes
rule: Once you have answered 2xx, Sursa does not send the event again (guide §4).
cost: Whenever that service is down for some minutes, the messages of that time are lost for good.
advised: true
plain: true
invariants: true
needs: [outbound]
requires: [outbound/down]
focused: true
stage: 6
order: 2
steps:
  - break: outbound
  - send: default
    wait: false
  - elapse: 10m
  - mend: outbound
  - drain: true
    expect: { handled: true }
    cause: The receiver gives a call up after a few tries, or after a short time.
    fix: Try it again for hours, with a backoff, and keep the job until the service has answered 2xx.
