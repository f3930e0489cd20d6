name: Fields of data that are null, empty or absent are accepted
advised: true
rule: The guide promises only the card's id in data; pass over what you do not know (guide §2, checklist).
cost: The first card without that field is lost, or blocks this webhook's queue for 65 hours.
plain: true
only_with: full
invariants: true
focused: true
stage: 1
order: 400
steps:
  - request: default
    vary: [null, empty, absent]
    cause: The receiver needs a field of data that Sursa does not promise.
    fix: Give each field but the id a default, and let its column be null.
  - request: default
    card: new
    set: { data.card.status: scheduled }
    cause: The receiver holds status to a closed list of values.
    fix: Store it as text, and pass over a value that you do not know.
