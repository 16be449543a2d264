"""Write a set of made-up images."""

from histobench.core.params import Params
from histobench.core.stage import run_stage
from histobench.data.generated import generate


def main(params: Params, name: str) -> None:
    settings = params.generated[name]
    print(f"{name}: generated {generate(settings):,} images in {settings.path}")


if __name__ == "__main__":
    run_stage(main)
