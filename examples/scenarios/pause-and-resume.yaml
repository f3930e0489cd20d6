name: The backlog after a pause arrives in order
steps:
  - pause: true
  - send: [card.published, card.updated, card.verified]
    count: 5
    as: backlog
    expect: { delivery: pending, attempts: 0 }
  - advance: 2d
  - resume: true
    expect: { event: backlog, delivery: succeeded, latency: 2s, handled: 1, state: backlog }
