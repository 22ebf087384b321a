"""`afterwit reflect --model`: what a model adds to the miner's work. Code checks each claim against the transcript."""
