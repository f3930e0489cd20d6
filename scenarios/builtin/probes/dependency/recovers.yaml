name: The receiver works again by itself once its dependency is back
rule: Store a genuine event and answer 2xx within 10 seconds (guide §4).
fix: Use a pool that replaces broken connections, and catch errors inside the worker's loop.
cost: A hiccup of one second becomes an outage that lasts until someone restarts the receiver.
plain: true
invariants: true
needs: [breakable]
focused: true
stage: 4
order: 50
steps:
  - send: default
    fault: { do: cut, at: start }
  - send: default
    count: 3
