name: No answer gives away the secret or a valid signature
rule: Keep the secret as you would a password (guide §1, §8).
fix: Refuse with a fixed text.
cost: Anyone who knows the URL can send events.
plain: true
focused: true
stage: 6
order: 10
steps:
  - request: default   # sent only if no other probe has been refused
    signature: forged
    expect: { status: [2xx, 3xx, 4xx, 5xx, closed] }
  - expect: { whole_run: secret-kept }
