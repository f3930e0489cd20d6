name: A thin webhook beside a full one, which is down
webhooks:
  - { name: full, events: card.* }
  - { name: thin, payload: thin }
steps:
  - outage: 1h
    to: full
  - send: card.published
    wait: false                 # the clock stands still
    expect:
      - { to: thin, delivery: succeeded }
      - { to: full, delivery: pending, attempts: 1 }
  - drain: true
    expect: { delivery: succeeded, handled: 1 }
