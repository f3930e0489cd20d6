name: An unknown type of event is accepted
rule: Pass over event types and fields that you do not know (guide, checklist).
cause: The receiver fails on a type that it does not know.
fix: Answer 2xx to an unknown type, and do nothing with it.
cost: The day Sursa adds a type, its events block the queue for 65 hours and then pause the webhook.
plain: true
invariants: true
focused: true
stage: 1
order: 240
steps:
  - request: card.published
    set: { type: card.pinned }
  - request: question.unanswered
    set:
      type: collection.renamed
      object.type: collection
      data: { collection: { name: Returns } }
