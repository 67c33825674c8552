"""The library: the recorder, the reader, `plan`, and the operations, timer and watch behind them."""
