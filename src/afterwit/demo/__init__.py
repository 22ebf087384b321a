"""`afterwit demo`: the real pipeline, on sample sessions, in a scratch folder."""
