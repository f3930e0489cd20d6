name: The signature is verified over the raw bytes
rule: Both formats sign the exact bytes of the body (guide §3).
cause: The receiver parses the JSON and verifies a re-serialised copy, whose bytes differ.
fix: >-
  Verify the bytes as they arrived. In Express use express.raw({type: 'application/json'}) on the
  route, ahead of any express.json(); in Flask, request.get_data().
cost: >-
  Most events work, until a card holds a character that your JSON library writes differently. The
  event fails all nine attempts and is lost, and blocks this webhook's queue for 65 hours.
plain: true
steps:
  - request: default
    body: spaced
    set_json:
      title: '"a \u003c b \u2028 c"'
      data.score: "1.0"
  - expect: { handled: if-observed }
    cause: The receiver answers 2xx to an event with escapes or spaces in its JSON, and never handles it.
