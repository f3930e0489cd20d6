name: A retry of a delivered event is handled once
rule: >-
  One event can arrive more than once: keep its id and skip those already seen (guide §6).
cost: >-
  Whenever an answer is lost or late, the work is done twice: two emails, two rows, two charges.
plain: true
invariants: true
focused: true
stage: 1
order: 60
steps:
  - request: default
    as: event
    expect: { handled: true }   # a copy that is still queued can hide the fault
  - request: event
    cause: >-
      The receiver answers a duplicate with an error, so Sursa goes on retrying it and the queue
      waits for 65 hours.
    fix: Answer 2xx to an id that you have stored already (INSERT ... ON CONFLICT DO NOTHING).
  - expect: { handled: 1 }
    cause: >-
      The receiver does not recognise an event that it has seen, or knows it by something that
      changes with each attempt, such as the timestamp or the signature. Or it runs as several
      processes, each with the ids in its own memory.
    fix: >-
      Store each event under its id with a unique key, and do the work only when the insert adds a
      row.
