"""The network on x86 processors that have AVX2 but no 8-bit dot product (VNNI).

General libraries widen every pair of 8-bit products to 32 bits there, which halves their speed.
Here the operands are scaled by their Euclidean norms, so that a run of 64 products cannot leave
16 bits (Cauchy-Schwarz), and only the run's sum is widened.
"""
