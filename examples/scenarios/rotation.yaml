name: A rotation loses no delivery
steps:
  - rotate: 24h
  - send: card.published        # the receiver holds only the old secret
    expect: { status: 2xx, signatures: 2 }
  - restart: true               # and now both, the old one as SURSA_WEBHOOK_SECRET_PREVIOUS
  - send: card.updated
    expect: { status: 2xx, signatures: 2 }
  - revoke: true
  - send: card.verified
    expect: { status: 2xx, signatures: 1 }
