"""The parts of bench.py and peer.py."""
