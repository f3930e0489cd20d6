name: A card's events end in its newest state, in any order of arrival
rule: >-
  Compare created_at or sequence with what you hold for the same object, and skip an older event
  (guide §6).
cost: A card stays out of date, or comes back from the archive, and nothing tells you.
plain: true
invariants: true
follows: [order/older-after-newer, order/race, order/update-first, delivery/every-type]
requires: [order/gap]
focused: true
stage: 2
order: 6
steps:
  - request: [card.published, card.updated, card.verified, card.archived]
    count: 24
    order: every
    cause: The receiver fails on an event that comes out of order, such as the archive of a card that it does not hold.
    fix: Answer 2xx whatever came before. Insert or update, whichever is needed.
  - request: [card.published, card.verified, card.updated]
    count: 6
    order: every
    needs: state
  - request: [card.published, card.updated, card.verified]
    count: 6
    order: every
    needs: state
  - expect: { state: newest }
    cause: >-
      What the card ends with depends on the order of arrival. The check of age may cover only some
      types, an update may need an existing row, or an archive may delete the row with its sequence.
      Or the queue keeps one job for each card, so that an older event replaces a newer.
    fix: >-
      Keep one sequence or created_at for each card, whatever the type, and keep it when the card is
      archived. Insert or update on every type, if the event is not older. Give each event its own job.
