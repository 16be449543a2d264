"""Train a network with the settings that its search chose on each split."""

from histobench.study.params import TUNED, Params
from histobench.study.stage import run_stage
from histobench.training.train import train_model


def main(params: Params, name: str) -> None:
    train_model(params, name + TUNED)


if __name__ == "__main__":
    run_stage(main)
