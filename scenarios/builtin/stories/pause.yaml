name: Ten failures pause a webhook
steps:
  - answers: [503, 503, 503, 503, 503, 503, 503, 503, 503, 503]
  - say: The receiver is down. The first event uses up its nine attempts; the next one's first failure is the tenth in a row.
    send: [card.published, card.updated]
    expect: { webhook: paused }
  - say: The webhook is paused and the administrators are told. New events pile up, and nothing is sent.
    send: [card.verified, card.archived]
    as: piled
    expect: { delivery: pending, attempts: 0 }
  - advance: 1d
  - say: A day later the receiver is mended and someone resumes the webhook. The queue goes out in order.
    resume: true
    expect: { event: piled, delivery: succeeded, webhook: active }
