"""Score every model's predictions."""

from histobench.core.files import write_json
from histobench.evaluation.leftovers import leftovers
from histobench.evaluation.provenance import describe_study
from histobench.evaluation.study_scores import plain_metrics, score_study
from histobench.study.params import Params
from histobench.study.stage import run_stage


def main(params: Params) -> None:
    scores, study = score_study(params), describe_study(params)
    write_json(params.paths.results / "scores.json", scores)
    write_json(params.paths.results / "metrics.json", plain_metrics(scores))
    write_json(params.paths.results / "study.json", study)
    if unused := leftovers(params):
        print("Note: params.yaml does not name these, so they are safe to delete:", *unused, sep="\n  ")


if __name__ == "__main__":
    run_stage(main)
