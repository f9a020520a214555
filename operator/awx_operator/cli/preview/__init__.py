"""What the operator would do, found by playing its roles without writing."""
