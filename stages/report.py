"""Write the study's page, tables, figures and plot data."""

from histobench.report.build import write_report
from histobench.study.stage import run_stage

if __name__ == "__main__":
    run_stage(write_report)
