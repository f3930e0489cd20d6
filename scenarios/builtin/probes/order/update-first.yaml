name: An update of an unknown card is accepted
rule: An event says that something changed, whatever came before it (guide §6).
cause: The receiver fails on a card that it has not seen published.
fix: Insert or update, whichever is needed.
cost: >-
  A card that is older than the webhook is enough. The event fails all nine attempts and is lost,
  and blocks this webhook's queue for 65 hours.
plain: true
invariants: true
follows: [delivery/every-type]
focused: true
stage: 1
order: 140
steps:
  - request: card.updated
