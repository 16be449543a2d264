"""Train every run of one model: weights, history and per-image predictions."""

from histobench.study.stage import run_stage
from histobench.training.train import train_model

if __name__ == "__main__":
    run_stage(train_model)
