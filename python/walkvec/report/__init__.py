"""One self-contained HTML page for a subject or a cohort."""

from walkvec.report.pages import check_report_output, cohort_report, subject_report

__all__ = ["check_report_output", "cohort_report", "subject_report"]
