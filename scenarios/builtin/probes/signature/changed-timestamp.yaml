name: An old signature under a fresh timestamp is refused
rule: Verify a signature of every delivery over the raw body before trusting it (guide §3).
cause: The timestamp whose age is checked is not the one that is verified.
fix: Put the header's timestamp into the signed text, and check the age of that same value.
cost: A recorded delivery can be replayed for ever by changing its timestamp.
plain: true
follows: [signature/wrong-secret, timestamp/stale]
focused: true
stage: 1
order: 290
steps:
  - request: default
    signature: old
  - request: default
    timestamp: -1d
    headers: { webhook-timestamp: "{{now}}" }
    cause: >-
      The receiver verifies X-KB-Signature without checking the age of its t=. That signature does
      not cover webhook-timestamp.
    fix: For X-KB-Signature, apply the 5-minute window to its own t=.
