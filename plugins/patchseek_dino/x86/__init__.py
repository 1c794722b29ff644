"""The network on x86 processors, in AVX2 or in AVX-512 with its 8-bit dot product (VNNI).

Without VNNI, general libraries widen every pair of 8-bit products to 32 bits, which halves their
speed. Here the operands are scaled by their Euclidean norms, so that a run of 64 products cannot
leave 16 bits (Cauchy-Schwarz), and only the run's sum is widened. Both forms round alike.
"""
