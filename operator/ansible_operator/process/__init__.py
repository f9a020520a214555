"""The operator's own processes: their trees, memory, limits, folder and tenure."""
