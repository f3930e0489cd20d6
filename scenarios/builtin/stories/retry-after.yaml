name: A receiver asks for time
steps:
  - answers: [429:2h]
  - say: The receiver answers 429 with Retry-After of 2 hours, so Sursa waits that long instead of 1 minute.
    send: card.published
    expect: { statuses: [429, 2xx], waits: [2h..2h] }
  - answers: [503:3d]
  - say: A 503 may ask too. This one asks for 3 days, but Sursa waits 24 hours at most.
    send: card.updated
    expect: { statuses: [503, 2xx], waits: [24h..24h] }
  - answers: [500:2h]
  - say: On any other status the header is ignored, and the usual schedule holds.
    send: card.verified
    expect: { statuses: [500, 2xx], waits: [1m] }
