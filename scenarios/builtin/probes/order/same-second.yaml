name: The later of two events in one second is kept
rule: >-
  Compare created_at or sequence with what you hold for the same object, and skip an older event
  (guide §6).
cost: Of two quick edits the second is lost, and the card stays wrong until it changes again.
plain: true
invariants: true
focused: true
stage: 1
order: 120
steps:
  - request: default
    as: first
    expect: { state: first }
  - request: default
    as: second
    same_second: first
    expect: { status: 2xx, state: second }
    cause: >-
      created_at has whole seconds, and the receiver drops an event that is not strictly newer. Or
      it never updates a card that it holds on an event of this type.
    fix: Skip only what is strictly older, or compare sequence; and insert or update, whichever is needed.
