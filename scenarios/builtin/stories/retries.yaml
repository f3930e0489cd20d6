name: Nine attempts over three days
steps:
  - answers: [500, 500, 500, 500, 500, 500, 500, 500]
  - say: The receiver answers 500. Sursa waits about 1 minute, 5, 30, then 2 hours, 5, 10, 24 and 24, each varied by up to 20 %.
    send: card.published
    expect: { delivery: succeeded, attempts: 9, waits: [1m, 5m, 30m, 2h, 5h, 10h, 24h, 24h] }
  - answers: [500, 500, 500, 500, 500, 500, 500, 500, 500]
  - say: That one got through on its last attempt. The next is not so lucky, and after nine failures it is exhausted.
    send: card.updated
    as: unlucky
    expect: { delivery: exhausted, webhook: active }
  - say: Sursa will not try again by itself. A redelivery by hand is a new delivery of the same event.
    redeliver: unlucky
    expect: { delivery: succeeded, handled: 1 }
