name: A body that arrives in two parts is accepted
rule: Both formats sign the exact bytes of the body (guide §3).
cause: >-
  The receiver reads only the first part, or turns each part into text by itself, which breaks a
  character cut in two.
fix: >-
  Read all of Content-Length, join the parts as bytes (Buffer.concat, not body += part), and only
  then verify.
cost: Deliveries fail at random, depending on where the network cuts them.
plain: true
only_with: full
invariants: true
follows: [body/non-ascii]
focused: true
stage: 1
order: 210
steps:
  - request: default
    set: { title: "{{mark}} Возврат товара — «ёлка» 🎄" }
    body: split
    count: 2   # a busy server may read both parts at once
