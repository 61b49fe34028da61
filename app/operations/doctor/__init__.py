"""Check that everything Triagebox depends on works, and say how to mend what does not."""
