name: A forged test event is refused
rule: Verify a signature of every delivery over the raw body before trusting it (guide §3).
cause: The receiver looks at "test", or at the type, before it verifies.
fix: >-
  Verify first: Sursa signs test events too.
cost: Anyone can get past the verification by setting "test":true.
plain: true
follows: [signature/wrong-secret]
focused: true
stage: 1
order: 330
steps:
  - request: webhook.test
    signature: forged
  - request: default
    set: { test: true }
    signature: forged
