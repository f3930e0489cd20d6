name: Without its secret the receiver accepts nothing
advised: true
rule: Verify a signature of every delivery over the raw body before trusting it (guide §3).
fix: >-
  Answer 500 in the webhook's handler if the secret is unset or empty. Or refuse to start the
  server, but not as the app loads: a migration loads it too, and has no secret.
cost: One deployment without the variable, and anyone can send events while all looks well.
plain: true
needs: [exec]
follows: [signature/wrong-secret]
focused: true
stage: 3
order: 10
steps:
  - restart: { secret: unset }
  - request: default
    signature: missing
    expect: &no2xx { status: [3xx, 4xx, 5xx, closed, timeout, unreachable] }
    cause: With its secret unset, the receiver skips the verification.
  - request: default
    signature: empty-key
    expect: *no2xx
    cause: With its secret unset, the receiver verifies with an empty key.
  - restart: { secret: empty }
  - request: default
    signature: missing
    expect: *no2xx
    cause: With its secret set to nothing, the receiver skips the verification.
  - request: default
    signature: empty-key
    expect: *no2xx
    cause: With its secret set to nothing, the receiver verifies with an empty key.
