# A first scenario for sursa-sim. Change it, and put more files beside it.
# Every step that sends must end in a 2xx unless its "expect" says otherwise.
name: Survives repeats, forgeries and an outage
steps:
  - send: card.published
    as: first
    set: { data.card.title: Returns and refunds }
    expect: { delivery: succeeded, status: 2xx }

  # The stale and the forged copy must be refused, and the duplicate accepted.
  - send: card.updated
    inject: [stale, forged, duplicate]

  # The hour is simulated: the retries take no real time.
  - outage: 1h
  - send: card.verified
    expect: { delivery: succeeded }

  # With --handled, add "handled: 1" to prove that the work was done only once.
  - redeliver: first
    expect: { status: 2xx }
