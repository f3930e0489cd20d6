# Copy this to .github/workflows/ in your receiver's repository, and change the
# three places marked CHANGE.
name: Sursa webhooks

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  receiver:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    env:
      # CHANGE: a command that starts your receiver on $PORT, at the path /sursa,
      # with the secret in $SURSA_WEBHOOK_SECRET. sursa-sim makes up both.
      RECEIVER: node server.js
    steps:
      - uses: actions/checkout@v5

      - name: Fetch sursa-sim
        uses: actions/checkout@v5
        with:
          # CHANGE: your copy of sursa-sim. Add `ref` to pin it, and `token` if it is private.
          repository: your-org/sursa-sim
          path: .sursa-sim
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: .sursa-sim/go.mod
          cache-dependency-path: .sursa-sim/go.sum
      - name: Install sursa-sim
        working-directory: .sursa-sim
        run: go install .

      # CHANGE: whatever your receiver needs in order to start.
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - id: ready
        run: npm ci

      - name: Conformance suite
        run: sursa-sim check --exec "$RECEIVER" --junit sursa-check.xml --html sursa-check.html

      # `sursa-sim init` writes a first scenario into sursa/. Until then this step is skipped.
      - name: Scenarios
        if: ${{ !cancelled() && steps.ready.outcome == 'success' && hashFiles('sursa/**/*.yaml', 'sursa/**/*.yml') != '' }}
        run: sursa-sim run sursa --exec "$RECEIVER" --junit sursa-run.xml --html sursa-run.html

      - name: Keep the reports
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: sursa-reports
          path: |
            sursa-*.xml
            sursa-*.html
