name: A duplicate after a restart is handled once
rule: >-
  One event can arrive more than once: keep its id and skip those already seen (guide §6).
cost: A retry that comes after a deployment does the work a second time.
plain: true
steps:
  - request: default
    as: event
    expect: { handled: 1 }
  - restart: true
  - request: event
    expect: { status: 2xx, handled: 1 }
    cause: The receiver keeps the ids that it has seen in memory only, or not at all.
    fix: Keep them in the database, under a unique key.
