# Copy this to .github/workflows/ in the repository that holds the agent's memory, and set the
# repository variable MEMLENS_SOURCE to git+URL@COMMIT of memlens.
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
      - run: pip install "$SOURCE"
        env:
          SOURCE: ${{ vars.MEMLENS_SOURCE }}
      # To accept today's findings, commit a baseline and add --baseline baseline.json.
      - run: memlens check . --fail-on any
