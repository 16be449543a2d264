"""Fetch a file, check it and unpack it."""

from histobench.datasets.sources.download import download
from histobench.study.params import Params
from histobench.study.stage import run_stage


def main(params: Params, name: str) -> None:
    settings = params.downloads[name]
    print(f"{name}: {'written to' if download(settings) else 'already complete in'} {settings.path}")


if __name__ == "__main__":
    run_stage(main)
