name: Every type of event is accepted promptly
rule: Answer 2xx within 10 seconds, and do the work afterwards (guide §4).
cost: The event fails all nine attempts and is lost, and blocks this webhook's queue for 65 hours.
plain: true
invariants: true
focused: true
stage: 1
order: 20
steps:
  - request: every
    after: default   # a card is published before anything else happens to it
    cause: The receiver fails on one of Sursa's event types.
    fix: >-
      Answer 2xx to every type, also to those that you do not use. An event that is not about a
      card has no data.card.
  - advise: { latency: 2s }
    cause: >-
      The answer is slow, so the work is probably done before it. Under load that passes Sursa's
      10 seconds.
    fix: Store the event, answer, and work from your own queue.
