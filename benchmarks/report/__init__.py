"""Turns Google Benchmark's JSON into tables and plots."""
