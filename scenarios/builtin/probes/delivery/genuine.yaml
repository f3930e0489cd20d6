name: An ordinary delivery is accepted and handled
rule: Store a genuine event and answer 2xx within 10 seconds (guide §4).
cost: >-
  Every delivery fails: the first blocks the queue for 65 hours, and the next pauses the webhook.
plain: true
focused: true
control: true
steps:
  - request: default
    expect: { status: 2xx }
  - expect: { handled: true }
    cause: >-
      The receiver answers 2xx, but the event never shows as handled. It may answer 2xx even when
      its verification fails, or its work may show neither the event's id nor its title.
    fix: >-
      Look in the receiver's log, and see that its worker runs. If it handles only some types,
      name them with --events.
