"""Limits on analysis in Python, and on the evidence that one answer may keep."""

import os

KOINON_PYTHON_SECONDS = float(os.environ.get("KOINON_PYTHON_SECONDS", "10"))
KOINON_PYTHON_MIB = int(os.environ.get("KOINON_PYTHON_MIB", "64"))
KOINON_PYTHON_CALLS = int(os.environ.get("KOINON_PYTHON_CALLS", "20"))
KOINON_SUB_QUESTIONS = int(os.environ.get("KOINON_SUB_QUESTIONS", "30"))
KOINON_EVIDENCE_MIB = int(os.environ.get("KOINON_EVIDENCE_MIB", "8"))
