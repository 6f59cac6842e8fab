- id: memlens
  name: memlens check
  description: Find secrets, full prompt files, dead references and junk in an agent's memory.
  language: python
  # The light install: no Dagster, DuckDB, Polars or model runtime.
  additional_dependencies: [--no-deps, --requirement=requirements-check.txt]
  entry: memlens check --skip-ignored
  args: [., --fail-on, any]
  # Notes are compared with each other and with the files that they name, so any change checks them all.
  pass_filenames: false
  always_run: true
