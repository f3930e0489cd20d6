name: An event survives a crash right after its answer
rule: Answer 2xx only once the event is safely stored (guide §4).
fix: Commit the event to a table or a durable queue, then answer, and have the worker start from what is stored.
cost: Every crash or deployment loses the events in hand, and Sursa never sends them again.
plain: true
invariants: true
needs: [handled, exec]
focused: true
stage: 3
order: 40
steps:
  - send: default
    count: 5   # the kill races with the receiver's write
    fault: { do: kill, at: answer }
