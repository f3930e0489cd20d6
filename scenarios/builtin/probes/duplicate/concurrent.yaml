name: Copies that overlap are handled once
rule: >-
  One event can arrive more than once: keep its id and skip those already seen (guide §6).
cost: When a retry overlaps a slow handler, the work is done twice.
plain: true
invariants: true
follows: [duplicate/retry, dependency/slow]
focused: true
stage: 2
order: 2
steps:
  - send: default
    needs: [handled, service]
    fault: { do: hold, meanwhile: copy }
    expect: { handled: 1 }
  - request: default
    copies: 8
    cause: >-
      The receiver accepts none of the copies of an event that arrive together, or drops their
      connections.
    fix: Let one insert win on a unique key, and answer 2xx to the rest.
  - expect: { handled: 1 }
    cause: >-
      The receiver looks for the id and stores it in two steps, or not at all, so copies that
      arrive together all pass. Or it runs as several processes, each with the ids in its own
      memory.
    fix: Let the database decide, with a unique key and one INSERT ... ON CONFLICT DO NOTHING.
