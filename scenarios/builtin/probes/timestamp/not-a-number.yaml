name: A timestamp that is not in Unix seconds is refused
advised: true
rule: Refuse a timestamp more than 5 minutes from your own clock, either way (guide §3).
cause: >-
  An unreadable timestamp passes the window: every comparison with NaN is false.
fix: >-
  Require digits only, and write the test as "accept if within 300 seconds" rather than "refuse if
  beyond".
cost: The window is skipped for a value that cannot be read.
plain: true
follows: [signature/wrong-secret, timestamp/stale]
focused: true
stage: 1
order: 390
steps:
  - request: default
    timestamp: text:NaN
  - request: default
    timestamp: text:abc
  - request: default
    timestamp: milliseconds
    cause: The receiver accepts a timestamp in milliseconds, which as seconds is far in the future.
    fix: Read it as Unix seconds, and apply the 5-minute window in both directions.
