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
  - api: [500, 429:1s]
  - send: default
    count: 2
  - expect: { state: newest }
    needs: state
