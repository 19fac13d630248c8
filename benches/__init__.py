"""Benchmarks of walkvec beside its peers."""
