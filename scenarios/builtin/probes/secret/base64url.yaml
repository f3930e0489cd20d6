name: A secret with - and _ is read as base64url
rule: The secret is base64url, and three in four have - or _ (guide §3).
cause: >-
  The receiver refuses a secret that has - or _. It decodes the secret as standard base64, which
  drops or rejects those two.
fix: >-
  Decode what follows whsec_ as base64url. For a Standard Webhooks library, first replace - with +
  and _ with /, and add the = padding.
cost: With three real secrets in four, every delivery fails and the webhook pauses.
plain: true
needs: [base64url]
focused: true
stage: 3
order: 5
steps:
  - restart: { secret: base64url }   # only if the run's own secret has no - or _
  - request: default
