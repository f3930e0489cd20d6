name: The signature is verified over the raw bytes
rule: Both formats sign the exact bytes of the body (guide §3).
cause: The receiver parses the JSON and verifies a re-serialised copy, whose bytes differ.
fix: "{{raw_body}}"
cost: >-
  Most events work, until a card holds a character that your JSON library writes differently. The
  event fails all nine attempts and is lost, and blocks this webhook's queue for 65 hours.
plain: true
invariants: true
focused: true
stage: 1
order: 190
steps:
  - request: default
    body: spaced
    set_json:
      title: '"{{mark}} a \u003c b \u2028 c"'
      data.score: "1.0"
