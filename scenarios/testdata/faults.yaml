name: The keys that came after the first release
invariants: true
needs: [exec, breakable]
stage: 2
order: 10
control: false
follows: [delivery/genuine]
requires: signature/wrong-secret
suspect: true
steps:
  - { send: every, after: card.published, needs: state, alone: true, expect: { state: newest, intact: true } }
  - { send: default, vary: [null, empty, absent] }
  - { request: [card.published, card.updated], count: 2, order: every }
  - { create: default, count: 2, as: made }
  - { send: default, fault: { do: [cut, down, kill], in: DATABASE_URL, at: every } }
  - { send: default, fault: { do: kill, at: 2ms } }
  - { send: default, fault: { do: down, in: hooks } }
  - { send: default, as: called, fault: { do: [503, 429:1s, close, hold] }, expect: { calls: 1 } }
  - { send: default, fault: { do: hold, in: DATABASE_URL, at: "COMMIT #2", meanwhile: copy } }
  - { send: every, after: default, fault: { do: hold, meanwhile: newer } }
  - { send: default, fault: { do: error } }
  - { send: default, fault: { do: reject } }
  - restart: rolling
  - break: DATABASE_URL
  - mend: DATABASE_URL
  - hook: hurry
  - sleep: 5s
  - { delete: called, expect: { state: none } }
  - api: [500, 429:2s]
  - api: { answers: [500, 429:2s], page: 2 }
  - api: []
  - restart: { worker: 2, signal: SIGTERM, secret: unset }
  - restart: term
  - restart: worker
  - expect: { whole_run: no-repeats }
