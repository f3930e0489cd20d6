id: v1
name: Every key of the first release
description: Later releases must run this file unchanged.
advised: false
rule: A rule
cause: A cause
fix: A fix
cost: A cost
plain: true
only_with: full
webhooks:
  - { name: main, path: /other, events: [card.*], payload: full, secret: other }
steps:
  - rotate: { overlap: 1h, secret: receiver }
  - say: A caption
    send: [card.published, card.updated]
    to: main
    as: story
    card: one
    set: { org_id: 7, data.card.tags: [a] }
    set_json: { data.score: "1.0" }
    add: { trace: abc }
    pad: 2KiB
    gap: 2
    inject: [duplicate, stale=0.5]
    cause: A cause
    fix: A fix
    expect: { status: 2xx, statuses: [204], attempts: 1, delivery: succeeded, webhook: active, signatures: 2, handled: 1, state: story }
    advise: { latency: 10s, to: main }
  - revoke: true
  - answers: [503:2m]
  - pause: true
  - { send: default, count: 2, wait: false, as: held }
  - { resume: true, wait: false }
  - drain: true
    expect: { event: held, delivery: succeeded }
  - outage: 30s
  - redeliver: story
  - answers: 500
  - { send: card.verified, expect: { waits: [1m] } }
  - advance: 1d
  - test: true
  - { create: card.updated, as: made, age: 1h }
  - { request: card.updated, same_second: made, same_data: made, timestamp: -1m, header_case: upper, body: split }
  - { request: made, copies: 2, attempt: 2, delivery: new, headers: { X-Extra: a }, signature: { standard: first, legacy: last } }
  - { request: every, signature: forged, expect: { status: refused, serving: true } }
  - restart: true
  - { send: card.archived, lost: true }
  - reconcile: true
