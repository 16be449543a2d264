# Compares a pull request's committed results with its base's, in the job's summary. docs/compare-commits.md explains it.
name: Metrics diff

# The job runs the pull request's code, so it gets no secrets and can write nothing.
on: pull_request
permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  diff:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # the trial merge, and the base as its first parent
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
          cache: pip
          cache-dependency-path: requirements/base.lock
      - name: Install
        run: make setup

      # Text that histobench has not escaped is indented, which Markdown shows as code.
      - name: Judge the changes
        run: |
          status=0
          .venv/bin/histobench diff HEAD^ HEAD --md --fail-on-regression \
            >> "$GITHUB_STEP_SUMMARY" 2> "$RUNNER_TEMP/errors" || status=$?
          printf '\n---\n\n' >> "$GITHUB_STEP_SUMMARY"
          tr -d '\r' < "$RUNNER_TEMP/errors" | sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"
          exit $status
      - name: List the changed headlines
        if: ${{ !cancelled() }}
        # Named targets need no study's dvc.yaml.
        run: |
          printf '### dvc metrics diff\n\n' >> "$GITHUB_STEP_SUMMARY"
          .venv/bin/dvc metrics diff HEAD^ HEAD --targets results/*/headline.json 2>&1 |
            tr -d '\r' | sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"
