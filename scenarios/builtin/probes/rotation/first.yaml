name: The first of two signatures is enough
rule: >-
  During a rotation each header has one signature per live secret, and any one match is enough
  (guide §3, §8).
cause: >-
  The receiver compares the whole header, keeps only the last signature, or wants all of them to
  match.
fix: >-
  Split webhook-signature on spaces, or collect every v1= of X-KB-Signature, and accept if any one
  matches.
cost: For the 24 hours of a rotation every delivery fails.
plain: true
invariants: true
focused: true
stage: 1
order: 170
steps:
  - request: default
    signature: first
