"""Getting Brigade onto a machine, keeping it current, and taking it off again."""
