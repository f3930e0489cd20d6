name: A lost event of the same second as a delivered one is put in its place
advised: true
rule: The feed's events have no sequence, so only the API can order two of one second (guide §6, §7).
cost: After two quick edits, of which one was lost, the card may keep the first.
plain: true
invariants: true
needs: [state, reconcile]
follows: [order/older-after-newer, order/same-second, feed/reconcile, feed/watermark, feed/state, duplicate/retry]
requires: [feed/reconcile]
focused: true
stage: 2
order: 60
steps:
  - { send: default, as: lost-first, card: one, lost: true }
  - { send: default, as: delivered-second, card: one, same_second: lost-first }
  - { send: default, as: delivered-first, card: another }
  - { send: default, as: lost-second, card: another, same_second: delivered-first, lost: true }
  - reconcile: true
    expect:
      - { event: lost-second, handled: if-observed }
      - state: delivered-second
      - state: lost-second
    cause: The receiver settles a tie of created_at by a fixed rule, and either event may be the newer.
    fix: On a tie without a sequence, read the card from GET /v1/cards/{id}.
