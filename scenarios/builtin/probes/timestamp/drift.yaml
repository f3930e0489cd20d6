name: A timestamp 4 minutes off is accepted
advised: true
rule: Refuse a timestamp more than 5 minutes from your own clock, either way (guide §3).
cause: The receiver's window is narrower than 5 minutes, or its clock is off.
fix: Allow 300 seconds in both directions.
cost: Once either clock drifts a little, every delivery fails.
plain: true
invariants: true
focused: true
stage: 1
order: 380
steps:
  - request: default
    card: new
    timestamp: -4m
  - request: default
    card: new
    timestamp: +4m
