name: Everything at once
steps:
  - answers: [204, 500, 204, 502, 503:20m, 204, 204, 500]
  - say: Two cards go through their lives while the receiver fails now and then, answers get lost and events change places.
    send: [card.published, card.updated, card.verified]
    count: 2
    as: shaken
    inject: [reorder=0.5, lost-answer=0.3]
    expect: { delivery: succeeded, handled: 1, state: shaken }
  - say: Two more, amid duplicates, forgeries and replays that are dated in the past or the future.
    send: [card.published, card.updated, card.verified]
    count: 2
    as: attacked
    inject: [duplicate=0.5, stale=0.3, future=0.3, forged=0.3]
    expect: { delivery: succeeded, handled: 1, state: attacked }
  - say: A receiver that verifies, stores by id and keeps the newest state comes through with each event handled once.
