name: A stray 410 disables the webhook, and the receiver catches up
steps:
  - answers: [410]
  - send: [card.published, card.updated]
    as: cancelled
    expect: { delivery: cancelled, webhook: disabled }
  - send: card.verified
    as: unsent
    expect: { delivery: none }  # it reaches only the feed
  - resume: true
    expect: { webhook: active }
  - reconcile: true
    expect:
      - { event: cancelled, handled: 1 }
      - { event: unsent, handled: 1, state: unsent }
