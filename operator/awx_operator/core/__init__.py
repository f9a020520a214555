"""What every layer speaks of: objects, findings, changes, and the steps that give them."""
