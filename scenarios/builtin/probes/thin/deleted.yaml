name: A thin event of a card that has since been deleted is accepted
advised: true
rule: An object may be gone by the time that its event arrives (guide §2).
cause: The receiver takes the API's 404 for an error, and fails or tries again for ever.
fix: On a 404 whose body is Sursa's own error, drop the card and go on.
cost: One deleted card blocks every later event.
plain: true
only_with: thin
invariants: true
requires: [body/thin]
focused: true
stage: 1
order: 430
webhooks:
  - payload: thin
steps:
  - { create: default, as: gone }
  - delete: gone
  - request: gone
  - { request: default, card: new }
