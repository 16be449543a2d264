"""Check the params, and write each stage's key."""

from histobench.study.stage import run_stage
from histobench.workspace.survey import write_keys

if __name__ == "__main__":
    run_stage(write_keys)
