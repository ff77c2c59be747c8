"""What the benchmarks share: real packages, a server to drive, a typist, a perfect model and a peer."""
