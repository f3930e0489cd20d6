name: A malformed signature is refused
rule: Verify a signature of every delivery over the raw body before trusting it (guide §3).
cause: The receiver takes a signature that it cannot parse, or only part of one, as a match.
fix: >-
  Start from "not valid", and accept only when a whole v1 signature equals yours, length included.
cost: >-
  Anyone who knows the URL can send events. With a wrong secret deployed, Sursa counts lost events
  as delivered.
plain: true
follows: [signature/wrong-secret]
suspect: true
focused: true
stage: 1
order: 310
steps:
  - request: default
    signature: empty
  - request: default
    signature: bare
  - request: default
    signature: half
  - request: default
    signature: too-long
  - request: default
    signature: no-comma
  - request: default
    signature: unknown-version
  - request: default
    signature: high-byte
