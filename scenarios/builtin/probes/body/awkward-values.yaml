name: A NUL in a string and a large org_id are accepted
advised: true
rule: Any valid JSON may be in an event (guide §2).
cost: The event fails all nine attempts and is lost, and blocks this webhook's queue for 65 hours.
plain: true
invariants: true
suspect: true
focused: true
stage: 1
order: 440
steps:
  - request: default
    card: new
    set: { org_id: 3000000000 }
    cause: The receiver keeps org_id in 32 bits, or does not take another organisation's event.
    fix: Use a 64-bit integer for org_id, and answer 2xx to what you skip.
  - request: default
    card: new
    set_json: { title: '"{{mark}} before \u0000 after"' }
    cause: The receiver cannot store \u0000, which PostgreSQL's text and jsonb refuse.
    fix: Store the raw body as bytes, and strip NUL from the text that you take out of it.
