name: The test event is accepted
rule: A test event is signed and sent like any other (guide §1).
cause: The receiver refuses webhook.test, which has "test":true and no card.
fix: Verify it as usual, answer 2xx, and do no work for it.
cost: The test button reports a failure for a webhook that works.
plain: true
focused: true
stage: 1
order: 30
steps:
  - test: true
