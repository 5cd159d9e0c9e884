"""What the lists and policies in force add to a finding."""
