name: An event survives a crash right after its answer
rule: Answer 2xx only once the event is safely stored (guide §4).
cost: Every crash or deployment loses the events in hand, and Sursa never sends them again.
plain: true
steps:
  - request: default
    as: event
  - restart: true
    expect: { event: event, handled: true }
    cause: >-
      The receiver answers before the event is on disk, or does not take up stored events after a
      restart.
    fix: >-
      Commit the event to a table or a durable queue, then answer, and have the worker start from
      what is stored. The --handled source must outlive a restart too.
