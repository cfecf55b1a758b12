"""Text, pictures, pages and code made from what was learnt. This package only shows."""
