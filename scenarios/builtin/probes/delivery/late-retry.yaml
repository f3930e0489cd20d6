name: A ninth attempt, 65 hours after the event, is accepted
rule: Retries go on for almost three days, each with a fresh timestamp (guide §5).
cause: >-
  The receiver judges freshness by created_at, or by the attempt number, instead of by the signed
  timestamp.
fix: Apply the 5-minute window to webhook-timestamp (or t=) only.
cost: After an outage of a few minutes every retry is refused, and the webhook pauses.
plain: true
invariants: true
focused: true
stage: 1
order: 50
steps:
  - request: default
    age: 65h
    attempt: 9
