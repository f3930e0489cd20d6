name: A copy that arrives during the call to the chat is not announced again
steps:
  - send: card.published
    fault: { do: hold, at: POST chat, meanwhile: copy }
    expect: { handled: 1 }
