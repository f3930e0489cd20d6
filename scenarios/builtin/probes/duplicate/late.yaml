name: A duplicate that comes 65 hours late is handled once
rule: >-
  One event can arrive more than once: keep its id and skip those already seen (guide §6).
cost: >-
  Sursa's last retry comes 65 hours after its first attempt. If an answer was lost, the work is then
  done a second time.
plain: true
invariants: true
needs: [handled]
follows: [duplicate/retry]
focused: true
optional: true
only_with: stores
stage: 5   # by itself, since an outage would refuse the duplicate's call
order: 1
steps:
  - request: default
    as: event
    expect: { handled: true }
  - elapse: 65h
  - request: default   # some queues clear old jobs away as a new one ends
    expect: { handled: true }
  - request: event
    cause: >-
      The receiver answers a duplicate with an error, so Sursa goes on retrying it and the queue
      waits for 65 hours.
    fix: Answer 2xx to an id that you have stored already (INSERT ... ON CONFLICT DO NOTHING).
  - expect: { handled: 1 }
    cause: >-
      The receiver forgets an id too soon: its key expires, or its row or its finished job is
      cleared away, before Sursa's retries have ended.
    fix: Keep each id for 30 days or more, under a unique key of its own and not only as a job's id.
