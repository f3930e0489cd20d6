name: A request dated in the future is refused
rule: Refuse a timestamp more than 5 minutes from your own clock, either way (guide §3).
cause: >-
  The receiver checks the timestamp one way only, or not at all. Stripe's libraries accept any
  future time.
fix: >-
  Refuse unless the absolute difference between your clock and the timestamp is at most 300
  seconds.
cost: A request signed for a future time stays valid until then, so the window protects nothing.
plain: true
follows: [signature/wrong-secret, timestamp/stale]
focused: true
stage: 1
order: 360
steps:
  - request: default
    timestamp: +6m
  - request: default
    timestamp: +1d
