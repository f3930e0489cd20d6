name: One at a time, and each webhook by itself
webhooks:
  - { name: help-center }
  - { name: search }
steps:
  - answers: [500]
    to: help-center
  - say: Three events go to help-center, and the first fails. The others wait behind it, in order of sequence.
    send: [card.published, card.updated, card.verified]
    to: help-center
    as: story
    wait: false
    expect: { delivery: pending }
  - say: Webhooks do not wait for each other. The search webhook gets its event at once.
    send: question.unanswered
    to: search
    wait: false
    expect: { delivery: succeeded }
  - answers: [500, 500]
    to: help-center
  - say: Once the first event gets through, the queue behind it follows.
    drain: true
    expect: { event: story, delivery: succeeded }
  - say: A redelivery can still bring an older event after a newer one. A sound receiver keeps the newer state.
    send: [card.updated, card.archived]
    to: help-center
    as: swapped
    inject: [reorder]
    expect: { state: swapped }
