name: A timestamp 4 minutes off is accepted
advised: true
rule: Refuse a timestamp more than 5 minutes from your own clock, either way (guide §3).
cause: The receiver's window is narrower than 5 minutes, or its clock is off.
fix: Allow 300 seconds in both directions.
cost: Once either clock drifts a little, every delivery fails.
plain: true
steps:
  - request: default
    timestamp: -4m
  - request: default
    timestamp: +4m
