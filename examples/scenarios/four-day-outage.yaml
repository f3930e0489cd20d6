name: Catches up after a four-day outage
steps:
  - outage: 4d
  - send: card.published
    as: first
    set: { data.card.title: Возврат товара }
    expect: { delivery: exhausted, attempts: 9 }
  - send: card.updated
    expect: { delivery: pending, webhook: paused }
  - advance: 4d
  - resume: true
    expect: { webhook: active }
  - redeliver: first
    expect: { delivery: succeeded, status: 2xx, handled: 1 }
  - send: card.verified
    inject: [duplicate, stale]
