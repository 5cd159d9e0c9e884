"""What a code is: one hierarchy of yes/no attributes, shared by every plan."""
