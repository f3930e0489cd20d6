name: A flaky receiver, from a first success to a pause
steps:
  - say: Sursa signs each event and posts it. This receiver verifies the signature and answers 204.
    send: card.published
  - answers: [500, 502, 429:2h]
  - say: Now it turns flaky. Sursa retries after about 1 minute, then 5; a 429 asks for 2 hours and gets them. The next event waits its turn.
    send: [card.updated, card.verified]
    expect: { delivery: succeeded, handled: 1 }
  - say: A replay from 10 minutes ago and a forgery must be refused. A duplicate must be accepted, and not handled again.
    send: card.updated
    inject: [stale, forged, duplicate]
    expect: { handled: 1 }
  - answers: [503, 503, 503, 503, 503, 503, 503, 503, 503, 503]
  - say: The receiver goes down. Nine attempts over three days exhaust a delivery, and the tenth failure in a row pauses the webhook.
    send: card.updated
    as: lost
    expect: { delivery: exhausted }
  - send: card.archived
    as: waiting
    expect: { delivery: pending, webhook: paused }
  - say: An administrator resumes the webhook, and what was waiting goes out at once.
    resume: true
    expect: { event: waiting, delivery: succeeded }
  - say: The exhausted delivery is sent again by hand. It is older than the archiving, so the receiver keeps the newer state.
    redeliver: lost
    expect: { delivery: succeeded, state: waiting }
