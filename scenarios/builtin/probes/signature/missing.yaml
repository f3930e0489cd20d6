name: A request that lacks a signature header is refused
rule: Verify a signature of every delivery over the raw body before trusting it (guide §3).
cause: The receiver skips the verification when a header is absent.
fix: Treat a missing header as a failed verification, and answer 400 or 401.
cost: >-
  Anyone who knows the URL can send events. With a wrong secret deployed, Sursa counts lost events
  as delivered.
plain: true
follows: [signature/wrong-secret]
focused: true
stage: 1
order: 300
steps:
  - request: default
    signature: missing
  - request: default
    signature: forged
    headers: { webhook-id: null }
  - request: default
    signature: forged
    headers: { webhook-timestamp: null }
  - request: default
    signature: forged
    headers: { webhook-signature: null }
  - request: default
    signature: forged
    headers: { X-KB-Signature: null }
