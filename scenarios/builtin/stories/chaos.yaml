name: Everything at once
steps:
  - answers: [204, 500, 204, 204, 502, 503:20m, 204, 204, 204, 500]
  - say: Four cards go through their lives amid failures, duplicates, forgeries, stale replays, lost answers and reordering.
    send: [card.published, card.updated, card.verified]
    count: 4
    as: lives
    inject: [duplicate=0.3, reorder=0.3, stale=0.2, future=0.2, forged=0.2, lost-answer=0.2]
    expect: { delivery: succeeded, handled: 1, state: lives }
  - say: A receiver that verifies, stores by id and keeps the newest state comes through with each event handled once.
