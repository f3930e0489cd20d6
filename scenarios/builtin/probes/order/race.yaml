name: Two events for one card, handled side by side, end in the newer
rule: >-
  Compare created_at or sequence with what you hold for the same object, and skip an older event
  (guide §6).
cost: After two quick edits a card sometimes keeps the first, until it changes again.
plain: true
invariants: true
needs: [state]
follows: [order/older-after-newer, order/same-second]
focused: true
stage: 2
order: 4
steps:
  - send: default
    needs: service
    fault: { do: hold, meanwhile: newer }
  - send: default
    after: default
    needs: service
    fault: { do: hold, meanwhile: newer }
  - request: [default, default]
    count: 60
  - expect: { state: newest }
    cause: >-
      The events came in order, so two workers raced: each read the card before the other wrote it,
      or the check of age is missing.
    fix: >-
      Compare and write in one statement (UPDATE ... WHERE sequence <= ?), or lock the card, or give
      each card to one worker.
