"""Write the study's page, tables, figures and plot data."""

from histobench.core.stage import run_stage
from histobench.report.build import write_report

if __name__ == "__main__":
    run_stage(write_report)
