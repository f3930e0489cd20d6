name: A forgery with the id of a delivered event is refused
advised: true
rule: Verify a signature of every delivery over the raw body before trusting it (guide §3).
cost: Anyone can learn which events you hold, and a 2xx no longer proves that the secret is right.
plain: true
follows: [signature/wrong-secret]
focused: true
stage: 1
order: 340
steps:
  - request: default
    as: genuine
  - request: genuine
    signature: forged
    cause: The receiver looks for a duplicate before it verifies.
    fix: Verify first, and only then look the id up.
