name: A replayed request is refused, and the genuine one is not
steps:
  - request: card.published
    as: replayed
    timestamp: -10m
    expect: { status: refused, handled: 0 }
  - request: replayed
    expect: { status: 2xx, handled: 1 }
  - send: card.updated
    inject: [stale, future, forged]
