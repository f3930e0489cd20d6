name: Without its secret the receiver accepts nothing
advised: true
rule: Verify a signature of every delivery over the raw body before trusting it (guide §3).
cause: When its secret is unset or empty, the receiver skips the verification, or verifies with an empty key.
fix: Refuse to start if the secret is unset, or is set to an empty string.
cost: One deployment without the variable, and anyone can send events while all looks well.
plain: true
needs: [exec]
follows: [signature/wrong-secret]
stage: 4
order: 10
steps:
  - restart: { secret: unset }
  - &unsigned
    request: default
    signature: missing
    expect: &no2xx { status: [3xx, 4xx, 5xx, closed, timeout, unreachable] }
  - &empty-key
    request: default
    signature: empty-key
    expect: *no2xx
  - restart: { secret: empty }
  - *unsigned
  - *empty-key
