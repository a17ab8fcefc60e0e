"""Makes the optimized release: compiled with a profile, laid out by BOLT, tested and packed."""
