name: 410 disables a webhook
steps:
  - say: All is well at first.
    send: card.published
  - answers: [410]
  - say: The receiver answers 410 Gone, once. Sursa disables the webhook and cancels all that was waiting.
    send: [card.updated, card.verified]
    expect: { delivery: cancelled, webhook: disabled }
  - say: A new event now reaches only the event feed. No delivery is made for it.
    send: card.updated
    expect: { delivery: none }
  - say: A resume enables the webhook again, for new events only. The rest must be fetched from the feed.
    resume: true
  - send: card.archived
