"""Which rows of a table are the study's people. Every format, and a DataFrame, goes through these rules."""
