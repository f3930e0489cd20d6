name: No work is repeated after a fault or a kill
advised: true
rule: >-
  One event can arrive more than once: keep its id and skip those already seen (guide §6).
fix: Record that the work is done in the same transaction as the work.
cost: A crash or a lost connection now and then doubles a message or a row.
needs: [handled]
follows: [crash/duplicate]
focused: true
optional: true
stage: 6
order: 20
steps:
  - expect: { whole_run: no-repeats }
