name: Cyrillic and emoji are kept as they were sent
rule: The body is JSON, and so UTF-8 (guide §2).
cost: Cards are stored, searched and shown with broken text, and every delivery looks fine.
plain: true
only_with: full
invariants: true
follows: [body/non-ascii, body/split]
focused: true
stage: 1
order: 220
steps:
  - request: default
    card: new
    set: { title: "{{mark}} Возврат товара 🎄 ёлка" }
    expect: { intact: true }
    cause: It decodes the body as Latin-1, or its database or the source cannot hold these characters.
    fix: Decode the body as UTF-8. In MySQL use utf8mb4, for the connection too.
  - request: default
    count: 2   # a busy server may read both parts at once
    set: { title: "{{mark}} Возврат товара 🎄 ёлка" }
    body: split
    expect: { intact: true }
    cause: It turns each part of the body into text by itself, which breaks a character cut in two.
    fix: Join the parts as bytes (Buffer.concat, not body += part), and then decode them.
