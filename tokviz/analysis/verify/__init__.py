"""Verifies a tokenizer against a golden file (texts with their expected ids), and writes such files."""

from tokviz.analysis.verify.export import golden_file
from tokviz.analysis.verify.result import CaseResult, Verification
from tokviz.analysis.verify.run import likely_model, run_golden, verify

__all__ = ["CaseResult", "Verification", "golden_file", "likely_model", "run_golden", "verify"]
