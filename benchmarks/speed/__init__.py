"""The parts of benchmarks/latency.py."""
