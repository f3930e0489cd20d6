name: A body of 512 KiB is accepted
advised: true
rule: The guide gives no maximum size for an event.
cause: The receiver or its proxy limits the size of a body. Express allows 100 KiB by default.
fix: >-
  Raise the limit on this route, as in express.raw({type: 'application/json', limit: '10mb'}), and
  that of the column that stores it.
cost: >-
  One long card is enough. The event fails all nine attempts and is lost, and blocks this
  webhook's queue for 65 hours.
plain: true
only_with: full
invariants: true
focused: true
stage: 1
order: 410
steps:
  - request: default
    pad: 512KiB
