name: A repeated event is handled once
steps:
  - send: card.published
    as: first
    inject: [duplicate]       # sent again after its success
    expect: { handled: 1 }
  - send: card.updated
    inject: [lost-answer]     # the first answer never reaches Sursa, which retries
    expect: { delivery: succeeded, attempts: 2, handled: 1 }
  - redeliver: first          # an administrator sends it by hand
    expect: { status: 2xx, handled: 1 }
