name: A long title and a sequence above 2³¹ are accepted
advised: true
rule: The guide gives no limit for a title or for sequence (guide §2).
cost: The event is lost, or blocks this webhook's queue for 65 hours.
plain: true
invariants: true
requires: [order/gap, order/other-object]
focused: true
stage: 6
order: 4
steps:
  - request: default
    card: new
    set:
      title: >-
        {{mark}}
        A title that goes on for longer than anyone meant it to, and then some more.
        A title that goes on for longer than anyone meant it to, and then some more.
        A title that goes on for longer than anyone meant it to, and then some more.
        A title that goes on for longer than anyone meant it to, and then some more.
        A title that goes on for longer than anyone meant it to, and then some more.
        A title that goes on for longer than anyone meant it to, and then some more.
        A title that goes on for longer than anyone meant it to, and then some more.
        A title that goes on for longer than anyone meant it to, and then some more.
        A title that goes on for longer than anyone meant it to, and then some more.
        A title that goes on for longer than anyone meant it to, and then some more.
        A title that goes on for longer than anyone meant it to, and then some more.
        A title that goes on for longer than anyone meant it to, and then some more.
        A title that goes on for longer than anyone meant it to, and then some more.
    cause: The receiver cannot store a title of 1,000 characters.
    fix: Use a text column, or shorten the title yourself.
  - request: default
    card: new
    set: { sequence: 3000000000 }
    cause: The receiver keeps sequence in 32 bits.
    fix: Use a 64-bit integer for it.
