"""What people have said of a plan's answers: corrections and signed-off rows, and how they carry over."""
