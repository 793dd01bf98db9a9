"""Probes: small functions of IR, each of which makes a back end show how it handles one thing."""
