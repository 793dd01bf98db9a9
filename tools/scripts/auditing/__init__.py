"""Compares another compiler's back end with ours. docs/audit.md describes it, and audit.py is its command."""
