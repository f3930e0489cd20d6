name: Changing the secret without losing a delivery
steps:
  - say: One secret, so one signature in each header.
    send: card.published
    expect: { signatures: 1 }
  - say: The secret is rotated. For 24 hours Sursa signs with both, so a receiver that holds only the old one still verifies.
    rotate: 24h
  - send: card.updated
    expect: { signatures: 2 }
  - say: The overlap runs out before anyone deploys the new secret, and the receiver refuses what is signed with it alone.
    advance: 25h
  - send: card.verified
    as: late
    wait: false
    expect: { status: refused, signatures: 1 }
  - say: The new secret is deployed, and the next attempt gets through.
    restart: true
  - drain: true
    expect: { event: late, delivery: succeeded, attempts: 2 }
  - say: A secret has leaked. Rotate, deploy, and revoke the old one at once, without waiting for the overlap to end.
    rotate: 24h
  - restart: true
  - revoke: true
  - send: card.archived
    expect: { signatures: 1 }
