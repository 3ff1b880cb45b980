"""A base in other formats. An export gives the shell's answer, or is refused."""
