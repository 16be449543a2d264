"""Run the controls: shuffled labels, colour alone, and the group as the label."""

from histobench.study.stage import run_stage
from histobench.training.controls import run_controls

if __name__ == "__main__":
    run_stage(run_controls)
