name: A gap in the sequence is accepted
rule: After an exhausted delivery, the next one goes out (guide §5, §6).
cost: After one exhausted delivery every later one is refused, and the webhook pauses.
plain: true
invariants: true
focused: true
stage: 1
order: 10
steps:
  - request: default
  - request: default
    gap: 3
    cause: The receiver wants each sequence to follow the last one.
    fix: Accept any sequence, and use it only to order the events of one object.
