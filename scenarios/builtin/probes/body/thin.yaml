name: An event without data is accepted
advised: true
rule: A thin webhook gets events without data, and reads the object through the API (guide §2).
cause: The receiver needs data, which a thin payload leaves out, or it cannot reach the API.
fix: >-
  Take the object's id from object.id, answer 2xx, and read the object later from $SURSA_API_URL
  with $SURSA_API_KEY.
cost: >-
  Every delivery fails: the first blocks the queue for 65 hours, and the next pauses the webhook.
plain: true
only_with: thin
invariants: true
focused: true
stage: 1
order: 420
webhooks:
  - payload: thin
steps:
  - request: default
