name: A reconciliation gets past events of other types
rule: The feed holds every event, subscribed to or not (guide §7).
cause: The reconciler stops at an event that is not about a card, or whose type it does not know.
fix: Pass over the types that you do not use, or ask for yours with type=.
cost: From the first such event on, every reconciliation ends early.
plain: true
invariants: true
needs: [handled, reconcile]
follows: [feed/reconcile, feed/watermark, duplicate/retry]
requires: [feed/reconcile]
focused: true
stage: 2
order: 70
steps:
  - { send: question.unanswered, lost: true }
  - { send: card.published, card: new, lost: true, set: { type: card.pinned } }
  - { send: default, card: new, lost: true }
  - reconcile: true
