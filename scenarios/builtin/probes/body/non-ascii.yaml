name: Cyrillic and emoji are accepted
rule: Both formats sign the exact bytes of the body (guide §3).
cause: >-
  The receiver decodes or re-encodes the body before verifying it, counts characters for bytes, or
  cannot store 4-byte characters.
fix: Verify the raw bytes, then decode them as UTF-8. In MySQL use utf8mb4.
cost: >-
  Any card with Russian text fails. The event fails all nine attempts and is lost, and blocks this
  webhook's queue for 65 hours.
plain: true
only_with: full
invariants: true
focused: true
stage: 1
order: 200
steps:
  - request: default
    set: { title: "{{mark}} Возврат товара — «ёлка» 🎄" }
