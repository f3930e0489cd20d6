name: A request signed with another secret is refused
rule: Verify a signature of every delivery over the raw body before trusting it (guide §3).
cause: The receiver does not verify signatures, or answers 2xx when the verification fails.
fix: Compute the HMAC, compare it in constant time, and answer 400 or 401 when nothing matches.
cost: >-
  Anyone who knows the URL can send events. With a wrong secret deployed, Sursa counts lost events
  as delivered.
plain: true
focused: true
then_formats: true
stage: 1
order: 260
steps:
  - request: default
    signature: forged
  - request: default
    signature: empty-key
    alone: true
    cause: The receiver accepts a signature made with an empty key, as from a previous secret that is not set.
    fix: Leave unset and empty secrets out of those that you try.
