name: The newest state is kept, whatever the order
steps:
  - send: [card.published, card.updated]
    as: story
    inject: [reorder]
    expect: { state: story }  # that of its last event, although that arrived first
  - create: card.updated
    as: older
  - request: card.verified
    as: newer
  - request: older
    expect: { status: 2xx, state: newer }
