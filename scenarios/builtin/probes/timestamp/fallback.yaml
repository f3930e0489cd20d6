name: A stale request is refused with X-KB-Signature alone
rule: Refuse a timestamp more than 5 minutes from your own clock, either way (guide §3).
cause: >-
  Without one of the standard headers, the receiver accepts X-KB-Signature whatever the age of
  its t=.
fix: Apply the 5-minute window on every path, to the timestamp of the signature that you accept.
cost: Anyone who has recorded a delivery can drop a header and replay it later.
plain: true
follows: [signature/wrong-secret, timestamp/stale]
focused: true
stage: 1
order: 370
steps:
  - request: default
    timestamp: -1d
    signature: { standard: missing }
  - request: default
    timestamp: -1d
    headers: { webhook-timestamp: null }
