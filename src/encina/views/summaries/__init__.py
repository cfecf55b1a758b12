"""What there is to say, as plain data. The terminal, pages and pictures only lay it out."""
