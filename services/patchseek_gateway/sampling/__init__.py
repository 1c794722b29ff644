"""How many matches are left: a stratified sample, and what follows from its marks."""
