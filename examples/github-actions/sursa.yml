# Copy this to .github/workflows/ in your receiver's repository, and change the
# three places marked CHANGE. The commands take the rest from sursa-sim.yaml.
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
    timeout-minutes: 30
    # CHANGE: the servers behind your receiver, and their variables in the step "Settings".
    services:
      postgres:
        image: postgres:15
        env:
          POSTGRES_PASSWORD: postgres
        ports: ["5432:5432"]
        options: --health-cmd "pg_isready -h 127.0.0.1" --health-interval 2s --health-retries 30
      redis:
        image: redis:7
        ports: ["6379:6379"]
        options: --health-cmd "redis-cli ping" --health-interval 2s --health-retries 30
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

      - name: Settings
        run: |
          # An app that refuses to load without its secret would refuse its migrations too.
          secret=$(sursa-sim secret)
          echo "::add-mask::$secret"
          {
            echo "SURSA_WEBHOOK_SECRET=$secret"
            # The same for each name that "env" gives to it.
            sed -nE "s/^ +([A-Za-z0-9_]+): *.?[$][{]?SURSA_WEBHOOK_SECRET[}\"']*[[:space:]]*$/\1=$secret/p" sursa-sim.yaml
            # Set only what "dependency" names: a URL would win over DB_PORT, and go round the proxy.
            names() { grep -qE "^[^#]*[[ ,\"']$1\b" sursa-sim.yaml; }
            if names DATABASE_URL; then
              echo "DATABASE_URL=postgres://postgres:postgres@localhost:5432/postgres?sslmode=disable"
            elif names DB_PORT; then
              printf '%s\n' DB_HOST=localhost DB_PORT=5432 DB_{USER,USERNAME,PASSWORD,NAME,DATABASE}=postgres
            elif names POSTGRES_PORT; then
              printf '%s\n' POSTGRES_HOST=localhost POSTGRES_PORT=5432 POSTGRES_{USER,PASSWORD,DB}=postgres
            fi
            if names REDIS_URL; then
              echo "REDIS_URL=redis://localhost:6379"
            fi
          } >> "$GITHUB_ENV"

      # CHANGE: whatever your receiver needs in order to start, its tables included.
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - id: ready
        run: npm ci && npm run migrate

      - name: Probes
        run: sursa-sim check --complete --junit sursa-check.xml --html sursa-check.html

      - name: Scenarios
        if: ${{ !cancelled() && steps.ready.outcome == 'success' && hashFiles('sursa/**/*.yaml', 'sursa/**/*.yml') != '' }}
        run: sursa-sim run sursa --junit sursa-run.xml --html sursa-run.html

      # Its histories are random, so it would blame a pull request for an older fault.
      - name: Soak
        if: ${{ github.event_name == 'push' }}
        run: sursa-sim soak --save sursa-found --junit sursa-soak.xml --html sursa-soak.html

      - name: Keep the reports
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: sursa-reports
          path: |
            sursa-*.xml
            sursa-*.html
            sursa-found/
