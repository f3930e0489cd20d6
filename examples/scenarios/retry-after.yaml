name: An event held back by Retry-After is still accepted
steps:
  - answers: [429:2h, 503:3d]   # as a rate limiter in front of the receiver might
  - send: card.published
    expect:
      statuses: [429, 503, 2xx]
      waits: [2h..2h, 24h..24h] # Sursa waits 24 hours at most
      handled: 1
