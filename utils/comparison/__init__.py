"""The parts of utils/compare.py."""
