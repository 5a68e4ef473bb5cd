"""The compatibility promise: the recorded public surface, and the pinned inputs of fingerprints."""
