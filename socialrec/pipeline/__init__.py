"""The actors that take a token from input to store. docs/architecture.md follows one tweet through them.

intake/ -> passes/ -> targets/ -> providers/ -> targets/ -> passes/ -> writer/
"""
