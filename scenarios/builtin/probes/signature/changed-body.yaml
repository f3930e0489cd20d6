name: A body changed after signing is refused
rule: Verify a signature of every delivery over the raw body before trusting it (guide §3).
cause: The signature is not checked against the body that arrived.
fix: >-
  Compute the HMAC over the id, the timestamp and the raw body, and answer 400 or 401 when it
  differs.
cost: Anyone who has seen one delivery can send any content under its signature.
plain: true
follows: [signature/wrong-secret]
focused: true
stage: 1
order: 280
steps:
  - request: default
    body: changed
