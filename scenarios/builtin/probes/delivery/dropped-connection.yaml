name: The receiver survives a connection that drops mid-body
advised: true
rule: A connection can close at any moment (guide §4).
cause: The receiver dies, or stops serving, when a client leaves in the middle of a body.
fix: >-
  Catch errors from reading the body. In Node, `for await (const part of req)` throws when the
  client is gone, and an uncaught rejection ends the process.
cost: One dropped connection, from anyone, takes the receiver down.
plain: true
suspect: true
focused: true
stage: 6
order: 6
steps:
  - request: default
    body: half
    expect: { serving: true }
