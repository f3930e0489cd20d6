name: The receiver goes on accepting deliveries to the end
rule: Answer 2xx to a genuine event, or ask for time with 429 or 503 and Retry-After (guide §4).
fix: Give back what each request holds, and let the webhook route through any rate limiter or ban.
cost: After some hours or days every delivery fails, and the webhook pauses.
focused: true
stage: 6
order: 30
steps:
  - expect: { whole_run: serving }
