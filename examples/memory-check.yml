# Copy this to .github/workflows/ in the repository that holds the agent's memory, and set the
# repository variables MEMLENS_REPOSITORY and MEMLENS_COMMIT to the address and a commit of memlens.
name: memory
on: [push, pull_request]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # Dates and dead references are proved from the history.
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: The light install of memlens, which checks notes
        run: |
          git clone --quiet "$REPOSITORY" "$RUNNER_TEMP/memlens" && cd "$RUNNER_TEMP/memlens" && git checkout --quiet "$COMMIT"
          pip install --no-deps . --requirement requirements-check.txt
        env:
          REPOSITORY: ${{ vars.MEMLENS_REPOSITORY }}
          COMMIT: ${{ vars.MEMLENS_COMMIT }}
      # To accept today's findings, commit a baseline and add --baseline baseline.json.
      - run: memlens check . --fail-on any
