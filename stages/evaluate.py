"""Score every model's predictions."""

from histobench.core.files import write_json
from histobench.evaluation.controls import write_controls
from histobench.evaluation.leftovers import leftovers
from histobench.evaluation.plain_metrics import headline, plain_metrics
from histobench.evaluation.provenance import describe_study
from histobench.evaluation.study_scores import score_study
from histobench.study.params import Params
from histobench.study.stage import run_stage
from histobench.study.stored import SCORES, STUDY, read_study


def main(params: Params) -> None:
    folder, scores, study = params.paths.results, score_study(params), describe_study(params)
    write_controls(params)
    write_json(folder / SCORES, scores)
    write_json(folder / "metrics.json", plain_metrics(scores))
    write_json(folder / STUDY, study)
    write_json(folder / "headline.json", headline(read_study(folder)))
    if unused := leftovers(params):
        print("Note: no stage uses these. Delete what earlier runs left:", *unused, sep="\n  ")


if __name__ == "__main__":
    run_stage(main)
