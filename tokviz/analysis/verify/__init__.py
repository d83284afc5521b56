"""Golden files: run one, or write one."""

from tokviz.analysis.verify.export import golden_file
from tokviz.analysis.verify.result import CaseResult, Verification
from tokviz.analysis.verify.run import likely_model, run_golden, verify

__all__ = ["CaseResult", "Verification", "golden_file", "likely_model", "run_golden", "verify"]
