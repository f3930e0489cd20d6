name: A thin event is handled after the API has failed
rule: A thin webhook reads the object through the API, which can fail like any other (guide §2, §4).
cause: The receiver gives a thin event up when the API answers 500 or 429.
fix: Check the status, and keep the event to try again; or answer 5xx, so that Sursa does.
cost: Whenever the API has a bad minute, cards stay out of date.
plain: true
only_with: thin
invariants: true
requires: [body/thin]
focused: true
optional: true
stage: 2
order: 10
webhooks:
  - payload: thin
steps:
  - api: [500, 500, 500]   # a retry that comes at once must not get through
  - send: default
    card: one
  - api: [429:1s, 429:1s]
  - send: default
    card: another
  - expect: { state: newest }
    needs: state
