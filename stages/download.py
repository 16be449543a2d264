"""Fetch a file, check it and unpack it."""

from histobench.core.params import Params
from histobench.core.stage import run_stage
from histobench.data.download import download


def main(params: Params, name: str) -> None:
    download(params.downloads[name])


if __name__ == "__main__":
    run_stage(main)
