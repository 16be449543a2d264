"""Write a set of made-up images."""

from histobench.datasets.sources.generated import generate
from histobench.study.params import Params
from histobench.study.stage import run_stage


def main(params: Params, name: str) -> None:
    settings = params.generated[name]
    print(f"{name}: generated {generate(settings):,} images in {settings.path}")


if __name__ == "__main__":
    run_stage(main)
