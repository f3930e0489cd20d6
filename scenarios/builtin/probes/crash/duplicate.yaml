name: A duplicate after a restart is handled once
rule: >-
  One event can arrive more than once: keep its id and skip those already seen (guide §6).
cost: A retry that comes after a deployment does the work a second time.
plain: true
invariants: true
needs: [handled, exec]
follows: [duplicate/retry]
focused: true
stage: 3
order: 60   # last, since a kill could cost the duplicate its work, or excuse it
steps:
  - request: default
    as: event
    expect: { handled: 1 }
  - restart: true
  - request: event
    cause: >-
      The receiver answers a duplicate with an error, so Sursa goes on retrying it and the queue
      waits for 65 hours.
    fix: Answer 2xx to an id that you have stored already (INSERT ... ON CONFLICT DO NOTHING).
  - expect: { handled: 1 }
    cause: The receiver keeps the ids that it has seen in memory only, or not at all.
    fix: Keep them in the database, under a unique key.
