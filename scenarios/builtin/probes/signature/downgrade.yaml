name: A forgery with only one signature header is refused
rule: Verify a signature of every delivery over the raw body before trusting it (guide §3).
cause: With one header left out, the receiver falls back to a path that verifies nothing.
fix: Whichever header you fall back to, verify it; refuse when none matches.
cost: >-
  Anyone who knows the URL can send events. With a wrong secret deployed, Sursa counts lost events
  as delivered.
plain: true
follows: [signature/wrong-secret]
focused: true
stage: 1
order: 320
steps:
  - request: default
    signature: { standard: missing, legacy: forged }
  - request: default
    signature: { standard: forged, legacy: missing }
