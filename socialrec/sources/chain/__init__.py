"""Solana itself as an upstream: a token's accounts, and pump.fun's launches, live and past."""
