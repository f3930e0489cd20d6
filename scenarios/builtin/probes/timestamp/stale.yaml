name: A request signed too long ago is refused
rule: Refuse a timestamp more than 5 minutes from your own clock, either way (guide §3).
cause: The receiver does not check the age of the timestamp, or allows far more than 5 minutes.
fix: >-
  Refuse unless the absolute difference between your clock and the timestamp is at most 300
  seconds.
cost: Anyone who has recorded a delivery can replay it later.
plain: true
follows: [signature/wrong-secret]
focused: true
stage: 1
order: 350
steps:
  - request: default
    timestamp: -6m
  - request: default
    timestamp: -1d
