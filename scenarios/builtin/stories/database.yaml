name: A database fails under two receivers, and one of them loses the event
webhooks:
  - { name: careless, path: /careless }
  - { name: careful, path: /careful }
steps:
  - say: Two receivers keep events in a database, and post each to a chat. All is well, and the first one's event reaches the chat.
    send: card.published
    to: careless
    card: new
    expect: { calls: 1 }
  - break: DATABASE
  - say: The database goes down. The careless receiver catches the error and answers 204, so Sursa counts the event as delivered.
    send: card.published
    to: careless
    card: new
    as: lost
    expect: { attempts: 1 }
  - say: The database is back, but nothing was stored and Sursa will not send it again. The chat never hears of that event.
    mend: DATABASE
    expect: { event: lost, calls: 0 }
  - break: DATABASE
  - say: It goes down again, under the careful receiver. That one answers 503, so Sursa keeps the event.
    send: card.published
    to: careful
    card: new
    as: kept
    wait: false
    expect: { status: 5xx }
  - say: The database is back, the retry is stored, and the chat gets its message. "sursa-sim check --dependency" tells which kind yours is.
    mend: DATABASE
  - drain: true
    expect: { event: kept, delivery: succeeded, calls: 1 }
