name: Unknown fields are accepted
rule: Pass over event types and fields that you do not know (guide, checklist).
cause: The receiver validates the event against a closed schema.
fix: >-
  Ignore unknown keys at every level: drop DisallowUnknownFields, .strict(), extra="forbid" or
  FAIL_ON_UNKNOWN_PROPERTIES.
cost: The day Sursa adds a field, every delivery fails and the webhook pauses.
plain: true
invariants: true
focused: true
stage: 1
order: 250
steps:
  - request: default
    add:
      new_text: a
      new_number: 1.5
      new_flag: true
      new_null: null
      new_list: [1, a]
      new_map: { a: 1 }
      object.new_text: a
      object.new_number: 1.5
      object.new_flag: true
      object.new_null: null
      object.new_list: [1, a]
      object.new_map: { a: 1 }
      data.new_text: a
      data.new_number: 1.5
      data.new_flag: true
      data.new_null: null
      data.new_list: [1, a]
      data.new_map: { a: 1 }
      data.card.new_text: a
      data.card.new_number: 1.5
      data.card.new_flag: true
      data.card.new_null: null
      data.card.new_list: [1, a]
      data.card.new_map: { a: 1 }
